#include "proxy/audit/holds.hpp"

#include "proxy/asks/ask.hpp"
#include "proxy/asks/host_calls.hpp"
#include "proxy/export/follower.hpp"
#include "proxy/store/labels.hpp"

namespace mcpgate::audit {

store::Read<std::set<store::Seq>> unfinished_uses(store::Store& store) {
  // In this order, since an approved ask becomes a host's call.
  const auto asks = co_await store.rows(std::string(asks::Ask::table));
  const auto calls = co_await store.rows(asks::HostCalls::table);
  if (!asks || !calls) co_return std::unexpected(asks ? calls.error() : asks.error());
  std::set<store::Seq> uses;
  for (const store::Row& row : *asks) {
    const asks::Ask ask = asks::Ask::from_row(row);
    if (ask.may_still_run() || ask.state() == asks::Ask::State::dispatched) uses.insert(ask.use.id.seq);
  }
  for (const store::Row& row : *calls) {
    const store::Seq seq = json::Document::trusted(row.value)["seq"].integer().value_or(0);
    uses.insert(seq != 0 ? seq : row.seq);
  }
  co_return uses;
}

store::Read<store::Seq> last_unneeded(store::Store& store, const config::Config& config) {
  store::Seq last = store.head();
  const auto uses = co_await unfinished_uses(store);
  if (!uses) co_return std::unexpected(uses.error());
  if (!uses->empty()) last = std::min(last, *uses->begin() - 1);
  last = std::min(last, store.first_open() - 1);
  for (const config::Sink& sink : config.monitoring.sinks) {
    const auto cursor = co_await store.row(std::string(exports::sink_cursors_table), sink.name);
    if (!cursor) co_return std::unexpected(cursor.error());
    last = std::min(last, store::parse_decimal(cursor->value_or(store::Row()).value).value_or(0));
  }
  co_return last;
}

}  // namespace mcpgate::audit
