#include "proxy/asks/statuses.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/events/journal.hpp"

namespace mcpgate::asks {
namespace {

store::Commit status_commit(const std::string& session_id, const std::string& status, std::string fields = {}) {
  store::Commit commit = events::commit_of(
      {.type = "session.status_" + status, .facets = {.session_id = session_id}, .fields = std::move(fields)});
  commit.changes.push_back(
      {.action = store::Change::Action::set_state, .table = Statuses::table, .key = session_id, .state = status});
  return commit;
}

// With no asks, the turn is over.
store::Commit idle_commit(const std::string& session_id, std::span<const std::string> ask_ids = {}) {
  json::Object reason;
  reason.string("type", ask_ids.empty() ? "end_turn" : "requires_action");
  if (!ask_ids.empty()) reason.raw("event_ids", json::string_array(ask_ids));
  return status_commit(session_id, Statuses::idle,
                       json::Object().raw("stop_reason", reason.take()).raw("stop_details", "null").take());
}

}  // namespace

void Statuses::set_open_asks(const std::string& session_id, std::vector<std::string> ask_ids, Telling telling) {
  if (ask_ids.empty()) {
    if (const auto ended = waiting_.extract(session_id); ended && telling != Telling::none)
      store_.append(ended.mapped().turn_over ? idle_commit(session_id) : status_commit(session_id, running));
    return;
  }
  Wait& wait = waiting_[session_id];
  if (wait.ask_ids == ask_ids && telling != Telling::always) return;
  // Only a host that is at work makes a new ask.
  if (ask_ids.size() > wait.ask_ids.size()) wait.turn_over = false;
  wait.ask_ids = std::move(ask_ids);
  if (telling != Telling::none) store_.append(idle_commit(session_id, wait.ask_ids));
}

std::span<const std::string> Statuses::open_asks(const std::string& session_id) const {
  const auto found = waiting_.find(session_id);
  return found == waiting_.end() ? std::span<const std::string>() : found->second.ask_ids;
}

void Statuses::begin_turn(const std::string& session_id) {
  if (const auto found = waiting_.find(session_id); found != waiting_.end()) {
    found->second.turn_over = false;
    return;
  }
  store::Commit commit = status_commit(session_id, running);
  // The event is dropped if the session is running already.
  commit.changes.front().expected_state = idle;
  store_.append(std::move(commit));
}

void Statuses::end_turn(const std::string& session_id) {
  if (const auto found = waiting_.find(session_id); found != waiting_.end()) {
    found->second.turn_over = true;
  } else {
    store_.append(idle_commit(session_id));
  }
}

}  // namespace mcpgate::asks
