#include "proxy/events/journal.hpp"

#include <stdexcept>

namespace mcpgate::events {
namespace {

std::optional<Use> dispatched_use(json::Value details) {
  const auto text = [&](std::string_view key) { return std::string(details[key].string()); };
  const auto id = store::EventId::parse(text("tool_use_id"));
  if (!id) return {};
  return Use{.id = *id,
             .facets = {.session_id = text("tool_use_session_id"),
                        .principal = text("principal"),
                        .server = text("server"),
                        .tool = text("tool")}};
}

}  // namespace

using transport::Task;

store::Commit commit_of(store::NewEvent event) {
  store::Commit commit;
  commit.events.push_back(std::move(event));
  return commit;
}

Task<std::optional<Use>> Journal::write_use(store::Commit commit) {
  Use use = Use::of(commit.events.front());
  const bool opens = commit.events.front().opens;
  const store::Receipt receipt = co_await store_.commit(std::move(commit));
  if (!receipt.ok()) co_return std::nullopt;
  use.id.seq = receipt.first_seq;
  if (opens) use.opened_by = receipt.first_seq;
  co_return use;
}

Task<std::optional<Permitted>> Journal::record_allow(store::Commit commit, upstream::Permit::Terms terms) {
  store::NewEvent& event = commit.events.front();
  // A host's call outlives a restart of the gateway, and an allowed read gets no result event.
  event.opens = kind_of_use(event.type) == UseKind::mcp;
  if (event.opens && event.facets.decision != name_of(policy::Permission::allow))
    throw std::logic_error("a permit needs an allow");
  std::optional<Use> use = co_await write_use(std::move(commit));
  if (!use) co_return std::nullopt;
  co_return Permitted{upstream::Permit(use->opened_by != 0 ? terms : upstream::Permit::Terms()), *std::move(use)};
}

Task<std::optional<Use>> Journal::record_deny(store::NewEvent tool_use) {
  tool_use.opens = true;
  return write_use(commit_of(std::move(tool_use)));
}

Task<std::expected<Permitted, store::Receipt::Status>> Journal::spend_approval(Use ask, store::NewEvent dispatched,
                                                                               std::vector<store::Change> changes,
                                                                               upstream::Permit::Terms terms) {
  dispatched.opens = !ask.runs_in_host();
  store::Commit commit = commit_of(dispatch_event(ask, std::move(dispatched)));
  commit.changes = std::move(changes);
  const store::Receipt receipt = co_await store_.commit(std::move(commit));
  if (!receipt.ok()) co_return std::unexpected(receipt.status);
  if (!ask.runs_in_host()) ask.opened_by = receipt.first_seq;
  co_return Permitted{upstream::Permit(terms), std::move(ask)};
}

void Journal::append(store::NewEvent event) { store_.append(commit_of(std::move(event))); }

Task<bool> Journal::record(store::NewEvent event) {
  co_return (co_await store_.commit(commit_of(std::move(event)))).ok();
}

Task<bool> Journal::record(std::vector<store::NewEvent> events) {
  co_return (co_await store_.commit({.events = std::move(events)})).ok();
}

Task<> Journal::flush() {
  if (!store_.fault()) co_await store_.commit({});
}

Task<> Journal::close_interrupted_calls(const policy::SecretScanner& secrets) {
  const auto unclosed = co_await store_.unclosed();
  if (!unclosed) throw std::runtime_error("cannot read the log: " + unclosed.error());
  for (const store::Event& stored : *unclosed) {
    const json::Document event = json::Document::trusted(stored.json);
    std::optional<Use> use =
        stored.type == "gateway.dispatched" ? dispatched_use(event["gateway"]) : Use::of(event.root());
    if (!use) throw std::runtime_error("event " + std::to_string(stored.seq) + " is damaged");
    use->opened_by = stored.seq;
    const bool denied = event["evaluated_permission"].string() == "deny";
    const mcp::Reply reply =
        mcp::Reply::tool_error(denied ? policy::denial_sentence(use->facets.tool)
                                      : "The gateway stopped during this call, so its outcome is unknown.");
    append(tool_result_event(*use, denied ? Outcome::not_run : Outcome::unknown, reply, secrets,
                             denied ? "denied" : "gateway_restarted"));
  }
}

}  // namespace mcpgate::events
