#pragma once

#include <map>
#include <memory>
#include <string>

#include "policy/secrets/scanner.hpp"
#include "proxy/auth/authenticator.hpp"
#include "proxy/config/config.hpp"
#include "proxy/servers/server_set.hpp"

namespace mcpgate::checkers {
class Panel;
}

namespace mcpgate::sessions {

// One loaded configuration with what is made from it. A request works with one snapshot throughout, which is
// what makes a reload atomic.
struct Snapshot {
  config::Config config;
  auth::Authenticator authenticator;
  std::shared_ptr<const policy::SecretScanner> secrets;
  servers::ServerMap servers;
  std::shared_ptr<const checkers::Panel> checkers;
  std::map<std::string, std::int64_t> agent_versions;  // by id
  std::uint64_t generation = 1;                        // rises with each reload

  [[nodiscard]] std::shared_ptr<const config::Agent> agent(std::string_view name) const {
    for (const auto& agent : config.agents) {
      if (agent->name == name) return agent;
    }
    return nullptr;
  }
};

using Snapshots = transport::Published<Snapshot>;

}  // namespace mcpgate::sessions
