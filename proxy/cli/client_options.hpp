#pragma once

#include <expected>
#include <string>

#include "proxy/cli/command.hpp"
#include "proxy/config/config.hpp"

namespace mcpgate::cli {

struct GatewayAccess {
  std::string origin;  // scheme, host and port
  std::string prefix;  // the path under which the gateway is served, usually empty
  std::string key;     // may be empty
  std::string ca_file;
  std::string why_no_key;
  std::string data_folder;  // if the gateway was found on this machine
  std::string secret;       // if it runs as this user
  bool signed_in = false;   // the key is the token of `mcpgate login`
};

// The options of commands that talk to a running gateway.
struct ClientOptions {
  std::string url;
  std::string key;
  std::string data;
  std::string ca_file;
  // Whether an agent or a hook starts the gateway that `setup` installed, if that is not running.
  bool may_start = true;

  Options options();
  // Fills the gaps from the environment, then from the gateway that runs on this machine. `role` names the only
  // generated key or saved login that may be loaded; for `person`, none is. A malformed URL or key is a UsageError.
  [[nodiscard]] std::expected<GatewayAccess, std::string> resolve(config::Role role) const;
};

}  // namespace mcpgate::cli
