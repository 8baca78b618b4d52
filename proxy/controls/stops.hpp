#pragma once

#include <memory>
#include <set>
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

// Makes and lifts stops. It belongs to the home loop, and publishes them for the others.
class Stops {
 public:
  static constexpr const char* table = "stops";

  Stops(store::Store& store, fleet::Fleet& fleet, StopsInForce& in_force);

  // Each stop as the API shows it.
  store::Read<std::vector<std::string>> list();
  // In force at once, even while the store is failing. False if it would not survive a restart yet.
  transport::Task<bool> stop(events::Author admin, policy::Stop stop);
  // Lifts the stop with exactly this scope, or all. Gives how many.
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
