#include "proxy/controls/stops.hpp"

#include <algorithm>
#include <stdexcept>

#include "mcp/json/writer.hpp"
#include "proxy/events/journal.hpp"

namespace mcpgate::controls {
namespace {

using transport::Task;

std::string key_of(const policy::Stop& stop) {
  return json::Array().string(stop.server).string(stop.tool).string(stop.principal).take();
}

json::Object describe(const policy::Stop& stop) {
  json::Object object;
  object.optional_string("server", stop.server)
      .optional_string("tool", stop.tool)
      .optional_string("principal", stop.principal);
  object.optional_string("message", stop.message);
  return object;
}

policy::Stop stop_in(const store::Row& row) {
  const json::Document value = json::Document::trusted(row.value);
  const auto text = [&](std::string_view key) { return std::string(value[key].string()); };
  return {text("server"), text("tool"), text("principal"), text("message")};
}

store::NewEvent stop_event(std::string_view type, const events::Author& admin, const policy::Stop& stop) {
  return events::authored_event(type, admin, json::Object().raw("stop", describe(stop).take()).take());
}

}  // namespace

Stops::Stops(store::Store& store, fleet::Fleet& fleet, StopsInForce& in_force) : store_(store), in_force_(in_force) {
  in_force_.set(std::make_shared<std::vector<policy::Stop>>());
  fleet.mirror({table, [this](fleet::Items items, fleet::Source) {
                  for (const store::News::Item& item : items) follow(item);
                }});
}

Task<> Stops::reread() {
  while (true) {
    const std::uint64_t changes_before = changes_;
    // So that what is read has every stop that was made here.
    if (!queued_.empty() && !(co_await store_.commit({})).ok()) throw std::runtime_error("cannot write the stops");
    const auto rows = co_await store_.rows(table);
    if (!rows) throw std::runtime_error("cannot read the stops: " + rows.error());
    if (changes_ != changes_before) continue;
    auto stops = std::make_shared<std::vector<policy::Stop>>();
    std::ranges::transform(*rows, std::back_inserter(*stops), stop_in);
    in_force_.set(std::move(stops));
    queued_.clear();
    co_return;
  }
}

void Stops::replace(const std::string& key, std::optional<policy::Stop> stop) {
  auto stops = std::make_shared<std::vector<policy::Stop>>(*in_force_.get());
  std::erase_if(*stops, [&](const policy::Stop& other) { return key_of(other) == key; });
  if (stop) stops->push_back(*std::move(stop));
  in_force_.set(std::move(stops));
  ++changes_;
}

void Stops::follow(const store::News::Item& item) {
  // Only the store knows whether the queued stop came before this lifting or after it.
  if (!item.row && queued_.contains(item.key)) return transport::spawn(reread());
  replace(item.key, item.row.transform(stop_in));
}

store::Read<std::vector<std::string>> Stops::list() {
  const auto rows = co_await store_.rows(table);
  if (!rows) co_return std::unexpected(rows.error());
  std::vector<std::string> listed;
  for (const store::Row& row : *rows) listed.push_back(row.value);
  co_return listed;
}

Task<bool> Stops::stop(events::Author admin, policy::Stop stop) {
  replace(key_of(stop), stop);
  store::Commit commit = events::commit_of(stop_event("gateway.stopped", admin, stop));
  commit.changes.push_back({.table = table,
                            .key = key_of(stop),
                            .value = describe(stop)
                                         .string("stopped_by", admin.identity->actor.principal)
                                         .string("created_at", store::format_time(store::now()))
                                         .take()});
  const bool stored = (co_await store_.commit(commit)).ok();
  // News of an earlier lifting may have come meanwhile.
  replace(key_of(stop), stop);
  if (stored) co_return true;
  queued_.insert(key_of(stop));
  store_.append(std::move(commit));
  co_return false;
}

store::Read<std::size_t> Stops::resume(events::Author admin, std::optional<policy::Stop> scope) {
  store::Commit commit;
  std::set<std::string> lifted;
  for (const auto before = in_force_.get(); const policy::Stop& stop : *before) {
    if (scope && key_of(stop) != key_of(*scope)) continue;
    lifted.insert(key_of(stop));
    commit.events.push_back(stop_event("gateway.resumed", admin, stop));
    commit.changes.push_back({.action = store::Change::Action::erase, .table = table, .key = key_of(stop)});
  }
  if (lifted.empty()) co_return 0;
  if (!(co_await store_.commit(std::move(commit))).ok()) co_return std::unexpected("The gateway cannot write its log.");
  for (const std::string& key : lifted) replace(key, std::nullopt);
  co_return lifted.size();
}

}  // namespace mcpgate::controls
