#pragma once

#include <atomic>
#include <map>
#include <set>
#include <string>

#include "proxy/events/journal.hpp"
#include "proxy/fleet/fleet.hpp"

namespace mcpgate::controls {

// Whether the policy in force is the one that was meant: the same on all replicas, and not left by a reload that
// failed. It belongs to the home loop.
class PolicyWatch {
 public:
  struct Reading {
    std::size_t policies = 1;  // different ones among the replicas
    bool last_reload_taken = true;
    std::int64_t rejected_reloads = 0;
  };

  // `differ` is for the other loops to read.
  PolicyWatch(fleet::Fleet& fleet, events::Journal& journal, std::atomic<bool>& differ);

  void note_policy(std::string digest);
  void note_reload(bool taken);
  // Each second: says in both logs when the replicas have begun to differ, and when they agree again.
  void report();
  [[nodiscard]] Reading reading() const { return reading_; }

 private:
  void compare();
  void publish();

  fleet::Fleet& fleet_;
  events::Journal& journal_;
  std::atomic<bool>& differ_;
  std::map<store::ReplicaId, std::string> digests_;
  Reading reading_;
  bool reported_difference_ = false;
};

}  // namespace mcpgate::controls
