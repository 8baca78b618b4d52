#include "proxy/asks/host_calls.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/events/journal.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::asks {

using transport::Task;

store::Change HostCalls::insertion(const events::Use& use, store::Time now) {
  return {.action = store::Change::Action::insert,
          .table = table,
          .key = use.id.nonce,
          .state = use.facets.session_id,
          .value = json::Object()
                       .number("seq", use.id.seq)
                       .string("type", events::shape_of(use.kind).use_type)
                       .string("principal", use.facets.principal)
                       .string("tool", use.facets.tool)
                       .number("since", now.time_since_epoch().count())
                       .take()};
}

store::Change HostCalls::removal(const events::Use& use) {
  return {.action = store::Change::Action::erase,
          .table = table,
          .key = use.id.nonce,
          .expected_state = use.facets.session_id};
}

void HostCalls::close(const store::Row& row, std::string_view code, const mcp::Reply& reply) {
  const json::Document value = json::Document::trusted(row.value);
  // A row that was made with its event could not know the seq, but the store did.
  const store::Seq seq = value["seq"].integer().value_or(0);
  const events::Use use{.id = {.seq = seq == 0 ? row.seq : seq, .nonce = row.key},
                        .facets = {.session_id = row.state,
                                   .principal = std::string(value["principal"].string()),
                                   .tool = std::string(value["tool"].string())},
                        .kind = events::kind_of_use(value["type"].string()).value_or(events::UseKind::built_in)};
  store::Commit commit = events::commit_of(
      events::tool_result_event(use, events::Outcome::unknown, reply, *config_.get()->policy.secrets, code));
  commit.changes.push_back(removal(use));
  store_.append(std::move(commit));
}

Task<> HostCalls::close_all_of(std::string session_id, std::string code, mcp::Reply reply) {
  // If this fails they are left to expire.
  const auto rows = co_await store_.rows_in_state(table, std::move(session_id));
  if (!rows) co_return;
  for (const store::Row& row : *rows) close(row, code, reply);
}

Task<> HostCalls::start() {
  using namespace std::chrono_literals;
  co_await expire();
  const auto rest = [this] {
    return transport::as_duration(std::clamp<config::Seconds>(config_.get()->approvals.ask_ttl / 4, 250ms, 10min));
  };
  expiry_.start(rest, std::bind_front(&HostCalls::expire, this));
}

Task<> HostCalls::expire() {
  const auto rows = co_await store_.rows(table);
  if (!rows) co_return;
  const config::Seconds time_limit = config_.get()->approvals.ask_ttl;
  const mcp::Reply reply = mcp::Reply::tool_error("The host reported no result, so the outcome is unknown.");
  for (const store::Row& row : *rows) {
    const std::chrono::milliseconds since(json::Document::trusted(row.value)["since"].integer().value_or(0));
    if (now_() - store::Time(since) >= time_limit) close(row, "unreported", reply);
  }
}

}  // namespace mcpgate::asks
