#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/audit/archive.hpp"
#include "proxy/audit/holds.hpp"
#include "proxy/audit/trail.hpp"

namespace mcpgate::audit {
namespace {

using namespace std::chrono_literals;

constexpr store::Seq usual_archive_events = 1'000'000;
// Between two small transactions that free room, so that calls have the writer most of the time.
constexpr auto sweep_pause = 4ms;

}  // namespace

// The log is cut only before a checkpoint, which gives what follows the hash to start from.
store::Read<std::optional<store::Link>> Trail::next_cut(const config::Config& config) {
  if (!config.audit.retention) co_return std::nullopt;
  const store::Time until = store::now() - std::chrono::duration_cast<store::Time::duration>(*config.audit.retention);
  const auto last = co_await last_unneeded(store_, config);
  if (!last) co_return std::unexpected(last.error());
  const store::Seq first = store_.pruned() + 1;
  if (*last < first) co_return std::nullopt;
  store::Query query{.after = first,
                     .before = std::min(*last, first + usual_archive_events) + 2,
                     .descending = true,
                     .limit = 1,
                     .types = {std::string(store::checkpoint_type)},
                     .until = until};
  auto page = co_await store_.read(query);
  if (page && page->events.empty()) {
    query.before = *last + 2;
    query.descending = false;
    page = co_await store_.read(query);
  }
  if (!page) co_return std::unexpected(page.error());
  if (page->events.empty()) co_return std::nullopt;
  const store::Event& checkpoint = page->events.front();
  const auto found = store::Signed::of(checkpoint.json);
  if (!found || found->statement.head.seq + 1 != checkpoint.seq)
    co_return std::unexpected(fmt::format("event {} is a damaged checkpoint", checkpoint.seq));
  co_return found->statement.head;
}

transport::Task<bool> Trail::tell_archiving(store::Seq through) {
  if (!fleet_.shared()) co_return true;
  const store::Commit commit{.changes = {{.table = archiving_table, .state = std::to_string(through)}}};
  if ((co_await store_.commit(commit)).ok()) {
    archiving_elsewhere_ = 0;
    co_return true;
  }
  store_.append({.changes = {{.table = archiving_table, .state = "0"}}});
  co_return false;
}

store::Read<bool> Trail::prune(const config::Config& config) {
  const auto cut = co_await next_cut(config);
  if (!cut) co_return std::unexpected(cut.error());
  const std::optional<store::Link>& last = *cut;
  if (!last) co_return false;
  if (!co_await tell_archiving(last->seq)) co_return std::unexpected("the store is failing");
  archiving_through_ = last->seq;
  while (erasures_under_way_ > 0) co_await transport::sleep_for(sweep_pause);

  const store::Seq after = store_.pruned();
  Archive archive(config.audit.archive_folder, after, *last);
  bool archived = false;
  const auto worked = co_await store_.work(
      [&](store::Connection& connection) { return stopping_ || (archived = archive.advance(connection)); });
  store::Receipt receipt;
  if (archived) {
    const std::string details = json::Object()
                                    .number("first_seq", after + 1)
                                    .number("last_seq", last->seq)
                                    .string("archive", archive.file().filename().string())
                                    .take();
    receipt =
        co_await commit_signed({.type = std::string(store::pruning_type), .details = details, .closes = last->seq},
                               last->seq, std::make_shared<store::Upkeep>(store::Upkeep{.prune_through = last->seq}));
  }
  archiving_through_ = 0;
  co_await tell_archiving(0);
  if (!worked) co_return std::unexpected(worked.error());
  if (archived && !receipt.ok()) co_return std::unexpected("the store did not take the change");
  co_return archived;
}

transport::Task<> Trail::sweep() {
  const auto upkeep = std::make_shared<store::Upkeep>(store::Upkeep{.sweep = true});
  while ((co_await store_.commit({.upkeep = upkeep})).ok() && !upkeep->swept_all && co_await rest(sweep_pause)) {
  }
}

transport::Task<> Trail::keep_pruning() {
  bool led = false;
  std::optional<transport::Clock::time_point> last_pass;
  for (transport::Duration pause = 0s; co_await rest(pause);) {
    pause = 1s;
    const bool led_before = std::exchange(led, fleet_.leads());
    if (!led) continue;
    // The last run or leader may have left its work half done.
    if (!led_before) co_await tell_archiving(0);
    if (!led_before && store_.pruned() > 0) co_await sweep();
    const std::shared_ptr<const config::Config> config = config_.get();
    if (!config->audit.retention) continue;
    const auto interval = std::clamp<transport::Duration>(
        std::chrono::duration_cast<transport::Duration>(*config->audit.retention / 4), 10ms, 1h);
    pause = std::min(pause, interval);
    if (last_pass && transport::Clock::now() - *last_pass < interval) continue;

    // A backlog goes at once. What merely came of age meanwhile waits, or each checkpoint would get a file.
    const store::Seq before = store_.pruned();
    const auto pruned = co_await prune(*config);
    if (!pruned) spdlog::error("old events stay in the store, since they cannot be archived: {}", pruned.error());
    if (pruned.value_or(false)) co_await sweep();
    if (!pruned.value_or(false) || store_.pruned() - before < usual_archive_events / 10)
      last_pass = transport::Clock::now();
  }
}

}  // namespace mcpgate::audit
