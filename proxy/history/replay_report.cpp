#include "proxy/history/replay_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mcp/json/writer.hpp"

namespace mcpgate::history {
namespace {

using policy::Permission;

constexpr std::size_t most_groups = 10'000;
constexpr std::size_t longest_name = 256;

// What decides under the draft. Where that is plainly the tool's policy, the rule that no longer matches says more.
std::string_view cause_of(const ReplayReport::Call& call, const policy::Decision& draft) {
  if (!draft.reason.rule.empty()) return draft.reason.rule;
  if (!draft.evaluation || draft.needs_person) return draft.reason.code;
  return call.recorded_cause.empty() ? name_of(*draft.evaluation) : call.recorded_cause;
}

}  // namespace

void ReplayReport::count(Groups& groups, const Call& call, std::string_view cause, std::string_view to) {
  Group group{std::string(cause), std::string(call.server), std::string(call.tool.substr(0, longest_name)),
              name_of(call.recorded), to};
  if (groups.size() >= most_groups && !groups.contains(group)) group.server = group.tool = "(others)";
  Count& entry = groups[std::move(group)];
  if (entry.calls++ == 0) entry.example = call.event_id;
}

void ReplayReport::add_unchanged(const Call& call) {
  ++calls_;
  asks_before_ += call.recorded == Permission::ask ? 1 : 0;
  asks_after_ += call.recorded == Permission::ask ? 1 : 0;
}

void ReplayReport::add(const Call& call, const policy::Decision& draft) {
  for (const policy::Observation& one : draft.observed) count(observations_, call, one.rule, one.effect_name());
  ++calls_;
  asks_before_ += call.recorded == Permission::ask ? 1 : 0;
  asks_after_ += draft.permission == Permission::ask ? 1 : 0;
  if (draft.permission == call.recorded) return;
  ++changed_;
  count(changes_, call, cause_of(call, draft), name_of(draft.permission));
}

void ReplayReport::add_unknown(const Call& call, std::string_view cause) {
  add_unchanged(call);
  ++unknown_;
  count(unknowns_, call, cause, {});
}

double ReplayReport::per_hundred(std::int64_t asks) const {
  return 100.0 * static_cast<double>(asks) / static_cast<double>(std::max<std::int64_t>(calls_, 1));
}

std::string ReplayReport::json_of(const Groups& groups) {
  json::Array list;
  for (const auto& [group, entry] : groups) {
    list.raw(json::Object()
                 .string("cause", group.cause)
                 .string("server", group.server)
                 .string("tool", group.tool)
                 .string("from", group.from)
                 .optional_string("to", group.to)
                 .number("calls", entry.calls)
                 .string("example", entry.example)
                 .take());
  }
  return list.take();
}

std::string ReplayReport::json() const {
  const std::string asks =
      fmt::format(R"({{"before":{:.2f},"after":{:.2f},"change":{:.2f}}})", per_hundred(asks_before_),
                  per_hundred(asks_after_), per_hundred(asks_after_ - asks_before_));
  return json::Object()
      .number("calls", calls_)
      .number("changed", changed_)
      .number("unknown", unknown_)
      .raw("asks_per_hundred_calls", asks)
      .raw("changes", json_of(changes_))
      .raw("cannot_tell", json_of(unknowns_))
      .raw("observed", json_of(observations_))
      .take();
}

std::string ReplayReport::summary() const {
  return fmt::format(
      "Calls replayed: {}. Decided differently: {}. Cannot tell: {}.\n"
      "Asks per hundred calls: {:.1f} recorded, {:.1f} under the draft ({:+.1f}).\n",
      calls_, changed_, unknown_, per_hundred(asks_before_), per_hundred(asks_after_),
      per_hundred(asks_after_ - asks_before_));
}

}  // namespace mcpgate::history
