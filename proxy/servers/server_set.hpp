#pragma once

#include <map>
#include <memory>
#include <string>

#include "proxy/fleet/fleet.hpp"
#include "proxy/servers/shared_server.hpp"

namespace mcpgate::servers {

// By their gateway-wide names.
using ServerMap = std::map<std::string, std::shared_ptr<SharedServer>, std::less<>>;

// Makes the servers of each configuration, and keeps their pins across reloads. It belongs to the home loop.
class ServerSet {
 public:
  ServerSet(Parts parts, store::Store& store, fleet::Fleet& fleet);

  // Starts nothing. A server whose settings are unchanged stays, and with it every process and session.
  ServerMap prepare(const config::Config& config, const ServerMap& running);
  // Once `next` is in force.
  static void switch_over(const config::Config& config, const ServerMap& previous, const ServerMap& next);
  Pins& pins(const std::string& server) { return *pins_of(server).pins; }

 private:
  SharedPins& pins_of(const std::string& server);
  void follow(fleet::Items items, fleet::Source source);

  Parts parts_;
  store::Store& store_;
  std::map<std::string, SharedPins> pins_;
};

}  // namespace mcpgate::servers
