#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "proxy/config/load.hpp"
#include "transport/loop.hpp"

// The top of the gateway. Runtime wires the parts together, and starts, reloads and stops them. Every request enters
// through the front door, which checks its origin and credential and hands it to edge/ or to a route.
namespace mcpgate::service {

// A gateway with its threads, store and listener. Its functions block, and are for a thread that runs no loop
// of the gateway.
class Service {
 public:
  struct Reloaded {
    std::vector<std::string> errors;        // with any, the old config stays in force
    std::vector<std::string> need_restart;  // changed settings that are not in force yet
  };

  // Returns once it listens. Throws with the reason if it cannot. A reload through the API reads `source` on the
  // `control` loop, and without one is refused.
  explicit Service(const config::Config& config, transport::Loop* control = nullptr, config::Source source = {});
  // Drains.
  ~Service();

  // One that works from this machine.
  [[nodiscard]] const std::string& url() const;
  // Puts the file in force, or records and logs why not.
  Reloaded reload(const config::Source& source);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mcpgate::service
