#pragma once

#include <string>
#include <unordered_map>

#include "proxy/asks/ask.hpp"
#include "proxy/fleet/fleet.hpp"

namespace mcpgate::fleet {
class Peers;
}

namespace mcpgate::asks {

// On which replica a caller waits for each ask. A part of Asks.
class AskHolders {
 public:
  AskHolders(store::Store& store, fleet::Peers& peers);

  [[nodiscard]] bool elsewhere(const Ask& ask) const;
  // For an ask that no other replica can want.
  void hold(const Ask& ask);
  // Of the replicas that try at once, one gets it.
  transport::Task<bool> claim(const Ask& ask);
  void release(const Ask& ask);

 private:
  void follow(fleet::Items items, fleet::Source source);
  void release_those_of_the_dead();
  [[nodiscard]] store::ReplicaId holder_of(const Ask& ask) const;

  store::Store& store_;
  fleet::Peers& peers_;
  fleet::Fleet& fleet_;
  std::unordered_map<std::string, store::ReplicaId> holders_;
};

}  // namespace mcpgate::asks
