#pragma once

#include <memory>
#include <vector>

#include "proxy/config/current.hpp"
#include "proxy/export/progress.hpp"
#include "proxy/fleet/fleet.hpp"

// Where the log goes from the store: sinks get every event, and notifiers tell people and webhooks of some. Each is a
// Destination, fed in order by a Follower of its own.
namespace mcpgate::exports {

class Follower;

// Runs the configured sinks and notifiers. Its functions block, and are for a thread that runs no loop.
class Exporter {
 public:
  struct Parts {
    store::Store& store;
    const fleet::Fleet& fleet;
    const config::Current& config;
    transport::Published<Deliveries>& deliveries;
    // Where people reach the gateway.
    std::function<std::string()> url;
  };
  explicit Exporter(Parts parts);
  // Gives the sinks a moment to deliver what is left.
  ~Exporter();

  // Starts and stops what the gateway's current config has changed.
  void follow_config();
  void stop_notifiers() { notifiers_.clear(); }

  template <typename Settings>
  struct Running {
    Settings settings;
    std::shared_ptr<Follower> follower;
  };

 private:
  Parts parts_;
  std::vector<Running<config::Sink>> sinks_;
  std::vector<Running<config::Notifier>> notifiers_;
};

}  // namespace mcpgate::exports
