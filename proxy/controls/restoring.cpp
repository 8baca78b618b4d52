#include "proxy/controls/restoring.hpp"

#include <spdlog/spdlog.h>

#include <stdexcept>

#include "mcp/json/writer.hpp"
#include "proxy/controls/stops.hpp"

namespace mcpgate::controls {
namespace {

using transport::Task;

Task<> stop_for_review(store::Store& store, store::NewEvent cause, std::string advice) {
  const policy::Stop stop{.message = advice + " Then an admin runs `mcpgate resume --all --keep-others`.",
                          .kind = policy::Stop::Kind::restored};
  store::Commit commit = Stops::commit_of({}, stop);
  commit.events.insert(commit.events.begin(), std::move(cause));
  commit.changes.push_back(
      {.action = store::Change::Action::erase, .table = store::backup_mark_table, .key = store::backup_mark_key});
  if (!(co_await store.commit(std::move(commit))).ok())
    throw std::runtime_error("cannot write the log: " + store.fault().value_or("it is closed"));
  spdlog::error("everything is stopped. {}", stop.message);
}

}  // namespace

Task<> declare_restored(store::Store& store, std::string backed_up_at) {
  json::Object details;
  details.number("restored_through", store.head()).optional_string("backed_up_at", backed_up_at);
  co_await stop_for_review(store, {.type = "gateway.restored", .details = details.take()},
                           "The gateway's store was restored from a backup" +
                               (backed_up_at.empty() ? "" : " of " + backed_up_at) +
                               ". Review what came after it and is missing: revoke keys again, repeat stops and "
                               "offboardings, and check pins, agents and vaults.");
}

Task<> notice_restored_or_lost(store::Store& store, bool folder_was_used) {
  const auto mark = co_await store.row(store::backup_mark_table, store::backup_mark_key);
  if (!mark) throw std::runtime_error("cannot read the store: " + mark.error());
  if (*mark) co_return co_await declare_restored(store, (*mark)->value);
  if (!folder_was_used || store.head() != 0) co_return;
  co_await stop_for_review(store, {.type = "gateway.store_lost"},
                           "The gateway has run here before, but its store is gone, and with it the log, stops, keys "
                           "and pins. Restore a backup, or repeat the stops and review the tools.");
}

}  // namespace mcpgate::controls
