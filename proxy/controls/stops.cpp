#include "proxy/controls/stops.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "mcp/json/writer.hpp"
#include "proxy/events/journal.hpp"

namespace mcpgate::controls {
namespace {

using Kind = policy::Stop::Kind;
using transport::Task;

constexpr auto stop_kind_names = std::to_array<std::string_view>({"", "offboarded", "restored"});

std::string key_of(const policy::Stop& stop) {
  return json::Array().string(stop.server).string(stop.tool).string(stop.principal).take();
}

json::Object describe(const policy::Stop& stop) {
  json::Object object;
  object.optional_string("server", stop.server)
      .optional_string("tool", stop.tool)
      .optional_string("principal", stop.principal);
  object.optional_string("message", stop.message)
      .optional_string("kind", stop_kind_names.at(static_cast<std::size_t>(stop.kind)));
  json::Array also;
  for (const policy::Stop::Tool& tool : stop.also)
    also.raw(json::Object().string("server", tool.server).string("tool", tool.name).take());
  if (!stop.also.empty()) object.raw("also", also.take());
  return object;
}

policy::Stop stop_in(const store::Row& row) {
  const json::Document value = json::Document::trusted(row.value);
  const auto text = [&](std::string_view key) { return std::string(value[key].string()); };
  policy::Stop stop{text("server"), text("tool"), text("principal"), text("message")};
  if (const auto* kind = std::ranges::find(stop_kind_names, text("kind")); kind != stop_kind_names.end())
    stop.kind = static_cast<Kind>(kind - stop_kind_names.begin());
  stop.stopped_by = text("stopped_by");
  for (const json::Value tool : value["also"].elements())
    stop.also.push_back({std::string(tool["server"].string()), std::string(tool["tool"].string())});
  stop.compile();
  return stop;
}

store::NewEvent stop_event(std::string_view type, const events::Author& admin, const policy::Stop& stop) {
  return events::authored_event(type, admin, json::Object().raw("stop", describe(stop).take()).take());
}

}  // namespace

const policy::Stop* stop_that_shuts_out(std::span<const policy::Stop> stops, const auth::Identity& identity) {
  const auto found = std::ranges::find_if(stops, [&](const policy::Stop& stop) {
    return stop.shuts_out(identity.actor.principal) ||
           (stop.kind == Kind::restored && identity.proof == auth::Identity::Proof::stored_key);
  });
  return found == stops.end() ? nullptr : &*found;
}

bool is_offboarded(std::span<const policy::Stop> stops, std::string_view principal) {
  return std::ranges::any_of(
      stops, [&](const policy::Stop& stop) { return stop.kind == Kind::offboarded && stop.principal == principal; });
}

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

store::Commit Stops::commit_of(const events::Author& admin, const policy::Stop& stop) {
  store::Commit commit = events::commit_of(stop_event("gateway.stopped", admin, stop));
  commit.changes.push_back({.table = table,
                            .key = key_of(stop),
                            .value = describe(stop)
                                         .optional_string("stopped_by", stop.stopped_by)
                                         .string("created_at", store::format_time(store::now()))
                                         .take()});
  return commit;
}

Task<bool> Stops::stop(events::Author admin, policy::Stop stop) {
  // Stopping the same again must not weaken it.
  for (const auto before = in_force_.get(); const policy::Stop& earlier : *before) {
    if (stop.kind == Kind::ordinary && key_of(earlier) == key_of(stop)) stop.kind = earlier.kind;
  }
  stop.stopped_by = admin.identity->actor.principal;
  stop.compile();
  replace(key_of(stop), stop);
  store::Commit commit = commit_of(admin, stop);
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
    if (scope ? key_of(stop) != key_of(*scope) : stop.kind == Kind::offboarded) continue;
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
