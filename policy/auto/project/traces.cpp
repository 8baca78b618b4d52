#include "policy/auto/project/traces.hpp"

#include "policy/auto/project/workbench.hpp"

namespace mcpgate::policy {

bool SessionTraces::has(std::string_view path, Traces wanted) const {
  const auto found = now_.traces.find(path);
  return (found != now_.traces.end() && (found->second & wanted) != 0) ||
         (bench_ != nullptr && (bench_->at(path) & wanted) != 0);
}

std::string_view SessionTraces::holder(std::string_view path, Traces wanted) const {
  if (const auto earlier = bench_ != nullptr ? bench_->holder(path, wanted) : ""; !earlier.empty()) return earlier;
  for (; !now_.traces.empty() && path.contains('/'); path = path.substr(0, path.rfind('/'))) {
    if (const auto found = now_.traces.find(path); found != now_.traces.end() && (found->second & wanted) != 0)
      return path;
  }
  return {};
}

bool SessionTraces::made(std::string_view path, bool tree) const {
  const auto folder = holder(path, trace::made_folder);
  if (!folder.empty()) return !has(folder, trace::kept);
  return !tree && has(path, trace::made_file) && !has(path, trace::kept);
}

bool SessionTraces::worked_around(const Location& at) const {
  if (bench_ == nullptr) return false;
  if (!at.in_workspace) return (bench_->at(at.path) & trace::edited) != 0;
  return (bench_->at(at.root) & trace::worked) != 0 || (at.path != at.root && (bench_->at(at.path) & trace::seen) != 0);
}

}  // namespace mcpgate::policy
