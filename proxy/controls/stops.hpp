#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "policy/stop.hpp"
#include "proxy/events/shapes.hpp"
#include "proxy/fleet/fleet.hpp"
#include "proxy/store/store.hpp"
#include "transport/published.hpp"

// What binds calls beside the config, and changes while the gateway runs: emergency stops and the counts of rate
// limits.
namespace mcpgate::controls {

using StopsInForce = transport::Published<std::vector<policy::Stop>>;

// The stop under which this credential may do nothing, if there is one. A restored store may have brought back keys
// that were revoked, so its stop also shuts out every key that was made through the API.
const policy::Stop* stop_that_shuts_out(std::span<const policy::Stop> stops, const auth::Identity& identity);
bool is_offboarded(std::span<const policy::Stop> stops, std::string_view principal);

// Makes and lifts stops. It belongs to the home loop, and publishes them for the others.
class Stops {
 public:
  static constexpr const char* table = "stops";

  Stops(store::Store& store, fleet::Fleet& fleet, StopsInForce& in_force);

  // Each stop as the API shows it.
  store::Read<std::vector<std::string>> list();
  // In force at once, even while the store is failing. False if it would not survive a restart yet.
  transport::Task<bool> stop(events::Author admin, policy::Stop stop);
  // The event and the row of a stop.
  static store::Commit commit_of(const events::Author& admin, const policy::Stop& stop);
  // Lifts the stop with exactly this scope, or all but those of people who were offboarded. Gives how many.
  store::Read<std::size_t> resume(events::Author admin, std::optional<policy::Stop> scope);

 private:
  void follow(const store::News::Item& item);
  transport::Task<> reread();
  void replace(const std::string& key, std::optional<policy::Stop> stop);

  store::Store& store_;
  std::uint64_t changes_ = 0;
  std::set<std::string> queued_;  // keys of the stops that were left for the store to write when it recovered
  StopsInForce& in_force_;
};

}  // namespace mcpgate::controls
