#include "proxy/sandbox/warden.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/config/data_folder.hpp"
#include "proxy/config/files.hpp"

namespace mcpgate::sandbox {
namespace {

constexpr std::size_t kept_refusals = 20;
constexpr std::size_t announcements_per_window = 60;
constexpr std::chrono::minutes announcement_window{1};

}  // namespace

void Warden::guard(Guarded next) {
  const std::scoped_lock lock(mutex_);
  guarded_ = std::make_shared<const Guarded>(std::move(next));
  latest_ = guarded_.get();
  std::erase_if(histories_, [](const auto& entry) { return entry.first.expired(); });
}

const Guarded& Warden::guarded() const {
  thread_local std::shared_ptr<const Guarded> known;
  if (known.get() != latest_) {
    const std::scoped_lock lock(mutex_);
    known = guarded_;
  }
  return *known;
}

Plan Warden::plan(const Definition& server, Program program) {
  Plan plan = make_plan(*server, std::move(program), guarded().paths, transport::available_mechanisms());
  const std::scoped_lock lock(mutex_);
  const std::optional<Report> earlier = std::exchange(histories_[server].report, plan.report);
  if (!plan.report.warning.empty() && (!earlier || earlier->warning != plan.report.warning))
    spdlog::warn("server {} {}", json::quote(server->name), plan.report.warning);
  return plan;
}

void Warden::note_refusal(const Definition& server, const Refusal& refusal) {
  std::unique_lock lock(mutex_);
  History& history = histories_[server];
  std::erase(history.refused, refusal);
  if (history.refused.size() == kept_refusals) history.refused.pop_front();
  history.refused.push_back(refusal);
  if (const auto now = transport::Clock::now(); now >= history.window_end) {
    history.window_end = now + announcement_window;
    history.announced.clear();
  }
  if (history.announced.size() == announcements_per_window ||
      std::ranges::count(history.announced, refusal.target) != 0)
    return;
  history.announced.push_back(refusal.target);
  lock.unlock();
  spdlog::warn("server {} {}", json::quote(server->name), refusal.sentence());
  if (const auto& announce = guarded().on_refused_connection; announce && refusal.kind == Refusal::Kind::network)
    announce(server->name, refusal);
}

Report Warden::report(const Definition& server, Program program) {
  std::unique_lock lock(mutex_);
  const History& history = histories_[server];
  if (!history.report) {
    lock.unlock();
    return plan(server, std::move(program)).report;
  }
  Report report = *history.report;
  report.refused.assign(history.refused.begin(), history.refused.end());
  return report;
}

Guarded guarded_while_serving(const config::Config& config, std::span<const config::Key> generated_keys) {
  try {
    if (!config.private_paths.state_folder.empty()) config::create_data_folder(config.private_paths.state_folder);
  } catch (const std::system_error& failure) {
    spdlog::debug("there can be no saved logins: {}", failure.what());
  }
  std::vector<std::string> random_keys{config::read_secret(config.data_folder / "master.key").value_or("")};
  for (const config::Key& key : generated_keys) random_keys.push_back(key.secret);
  return {.paths = config.private_paths, .secrets = {random_keys, config.secrets}};
}

}  // namespace mcpgate::sandbox
