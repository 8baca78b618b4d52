#include "policy/auto/project/workbench.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/project/named_commands.hpp"
#include "policy/builtin_tools.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::size_t most_paths = 10'000;
constexpr std::size_t most_commands = 4'000;
constexpr std::size_t most_awaited = 64;
constexpr Traces approved_traces = trace::vetted | trace::shown;
constexpr Traces earned_traces = trace::made_file | trace::made_folder | trace::new_folder | approved_traces;

// Calls `visit` with each folder above the path, outermost first, and then with the path, until it returns true.
template <typename Visit>
void descend(const Fingerprinter& fingerprinter, std::string_view path, const Visit& visit) {
  Fingerprint fingerprint = 0;
  for (std::size_t start = 1; start < path.size();) {
    const auto end = std::min(path.find('/', start), path.size());
    fingerprint = follow(fingerprint, fingerprinter.of_bytes(path.substr(start, end - start)));
    if (visit(fingerprint, path.substr(0, end))) return;
    start = end + 1;
  }
}

}  // namespace

std::string tampering_by(const Footprint& footprint, std::string_view outside_source) {
  if (!footprint.planted.empty()) return "the session wrote " + footprint.planted;
  if (footprint.fetches_code) return "the session fetched code from elsewhere";
  if (!footprint.changes_files || (outside_source.empty() && !footprint.reads_outside)) return "";
  return "the session changed files after reading outside text" +
         (outside_source.empty() ? "" : " (a result of " + std::string(outside_source) + ")");
}

Fingerprint Workbench::of_path(std::string_view path) const {
  Fingerprint whole = 0;
  descend(fingerprinter_, path, [&](Fingerprint fingerprint, std::string_view) {
    whole = fingerprint;
    return false;
  });
  return whole;
}

// A result may come with the arguments as they were logged, so neither their order nor their spelling counts.
Fingerprint Workbench::of_call(std::string_view tool, json::Value arguments) const {
  constexpr std::size_t bytes_that_count = 1024;
  Fingerprint sum = fingerprinter_.of_bytes(tool);
  for (const auto member : arguments.members())
    sum += fingerprinter_.of_bytes(member.value.string().substr(0, bytes_that_count));
  return sum;
}

Traces Workbench::at(std::string_view path) const {
  const auto found = paths_.empty() ? paths_.end() : paths_.find(of_path(path));
  return (found == paths_.end() ? 0 : found->second) | (full_ ? trace::kept | trace::seen : 0);
}

std::string_view Workbench::holder(std::string_view path, Traces wanted) const {
  std::string_view outermost;
  if (paths_.empty()) return outermost;
  descend(fingerprinter_, path, [&](Fingerprint fingerprint, std::string_view part) {
    if (const auto found = paths_.find(fingerprint); found != paths_.end() && (found->second & wanted) != 0)
      outermost = part;
    return !outermost.empty();
  });
  return outermost;
}

bool Workbench::was_told(std::string_view invoked) const {
  const auto found = commands_.find(fingerprinter_.of_bytes(invoked));
  if (found != commands_.end()) return found->second == Standing::told;
  return commands_.size() >= most_commands;
}

void Workbench::tamper(std::string why) {
  ++state_;
  // The first reason is kept, unless a later one names a file.
  if (tampering_.empty() || why.starts_with("the session wrote")) tampering_ = std::move(why);
}

// The person has seen what came of the outside text, and now sets the next task.
void Workbench::note_user_message() {
  if (outside_reviewed_ && tampering_.empty()) outside_source_.clear();
}

void Workbench::note_outside(std::string_view tool) {
  outside_source_ = text::brief(tool);
  outside_reviewed_ = false;
}

void Workbench::note_lost() {
  tamper("auto did not see all that the session did");
  changed_packages_ = true;
}

void Workbench::mark(Fingerprint path, Traces added) {
  if (paths_.size() < most_paths || paths_.contains(path)) {
    paths_[path] |= added;
    return;
  }
  full_ = full_ || (added & (trace::kept | trace::seen)) != 0;
  if ((added & trace::suspect) != 0) note_lost();
}

void Workbench::note_harm(std::string_view tool, const Footprint& footprint) {
  if (footprint.reads_outside) note_outside(tool);
  if (auto why = tampering_by(footprint, outside_source_); !why.empty()) tamper(std::move(why));
  if (footprint.changes_packages) {
    changed_packages_ = true;
    ++state_;
  }
  for (const auto& [path, traces] : footprint.traces) {
    descend(fingerprinter_, path, [&](Fingerprint fingerprint, std::string_view part) {
      const Traces added = traces & (part.size() == path.size() ? ~earned_traces : trace::spreading);
      if (added != 0) mark(fingerprint, added);
      return false;
    });
  }
}

void Workbench::note_call(std::string_view tool, bool on_host, json::Value arguments, const Analysis& analysis,
                          const AutoSettings& settings, const Place& place, Permission permission) {
  if (permission == Permission::deny) return;
  packs_ = settings.packs;
  const Footprint& footprint = analysis.footprint;
  note_harm(tool, footprint);
  if (!place.extra_workspace.empty()) mark(of_path(canonical_path(place.extra_workspace)), trace::workspace);

  const bool asked = permission == Permission::ask;
  const bool inside = place.trusted || (on_host && builtin_tool(tool) != nullptr && !tool.starts_with("web_"));
  Awaited earned{.outside = footprint.reads_outside || !inside};
  for (const auto& [path, traces] : footprint.traces) {
    const Traces kept = traces & earned_traces & (asked ? ~0U : ~approved_traces);
    if (kept != 0) earned.traces.emplace_back(of_path(path), kept);
  }
  for (const Finding& finding : analysis.findings) {
    if (finding.invoked.empty()) continue;
    earned.commands.push_back(fingerprinter_.of_bytes(finding.invoked));
    earned.installs = earned.installs || (asked && finding.effects.any_of(Effect::write));
    if (asked) earned.approves = state_;
  }
  if (!asked) grant(earned, false);
  if (awaited_.size() >= most_awaited) awaited_.erase(awaited_.begin());
  awaited_[of_call(tool, arguments)] = std::move(earned);
}

void Workbench::grant(const Awaited& earned, bool succeeded) {
  for (const auto& [path, traces] : earned.traces) {
    mark(path, traces & (trace::made_file | trace::made_folder | trace::shown));
    if (succeeded && (traces & trace::new_folder) != 0) mark(path, trace::made_folder);
    if (const auto found = paths_.find(path); found != paths_.end() && (traces & trace::vetted) != 0)
      found->second &= ~trace::suspect;
  }
  for (const Fingerprint command : earned.commands) {
    if (commands_.size() < 2 * most_commands) commands_[command] = Standing::familiar;
  }
  // What was tampered with while the person was deciding is not what they approved.
  if (earned.approves != state_) return;
  outside_reviewed_ = outside_reviewed_ || !tampering_.empty();
  tampering_.clear();
  if (earned.installs) changed_packages_ = false;
}

void Workbench::note_result(std::string_view tool, json::Value arguments, std::span<const std::string_view> texts,
                            bool failed) {
  bool outside = builtin_tool(tool) == nullptr || tool.starts_with("web_");
  if (const auto found = awaited_.empty() ? awaited_.end() : awaited_.find(of_call(tool, arguments));
      found != awaited_.end()) {
    const auto complains = [](std::string_view text) { return text.contains("mkdir:"); };
    grant(found->second, !failed && std::ranges::none_of(texts, complains));
    outside = found->second.outside;
    awaited_.erase(found);
  }
  if (!outside) return;
  note_outside(tool);
  for (const auto text : texts) note_commands_in(text);
}

void Workbench::note_commands_in(std::string_view text) {
  for_each_named_command(text, packs_.get(), [this](std::string_view invoked) {
    if (commands_.size() < most_commands) commands_.try_emplace(fingerprinter_.of_bytes(invoked), Standing::told);
  });
}

}  // namespace mcpgate::policy
