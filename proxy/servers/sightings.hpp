#pragma once

#include <map>
#include <string>

#include "policy/secrets/scanner.hpp"
#include "proxy/fleet/fleet.hpp"

namespace mcpgate::servers {

struct Sighting {
  std::string json;  // masked
  std::string digest;
};

// What one server last listed to any replica, so that a change which one of them saw is reported once, and can be
// reviewed and accepted through any. The name is empty for the instructions. A part of Pins.
class Sightings {
 public:
  static constexpr const char* table = "sightings";

  Sightings(store::Store& store, const std::string& server) : store_(store), prefix_(server + '\n') {}

  void follow(const std::string& name, const store::Row& row, fleet::Source source);
  void hear(const std::string& name, Sighting sighting) { heard_[name] = std::move(sighting); }

  // For when the server lists something else to this replica than before. `report` is left out if another replica
  // has seen the same first.
  void record(const std::string& name, std::string_view json, const std::string& digest,
              const std::string& pinned_digest, store::Commit report, const policy::SecretScanner& secrets);
  // Null unless another replica's sighting is the latest.
  [[nodiscard]] const Sighting* elsewhere(const std::string& name) const;

 private:
  store::Store& store_;
  std::string prefix_;
  std::map<std::string, std::string> stored_;  // digests, which are the rows' states
  std::map<std::string, Sighting> heard_;
};

}  // namespace mcpgate::servers
