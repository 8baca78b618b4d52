#include "proxy/sessions/session.hpp"

#include <algorithm>

namespace mcpgate::sessions {
namespace {

bool uses_auto(const policy::Toolset& toolset) {
  const auto automatic = [](const policy::ToolSetting& setting) {
    return setting.policy == policy::PermissionPolicy::automatic;
  };
  return automatic(toolset.default_config) ||
         std::ranges::any_of(toolset.configs, [&](const auto& entry) { return automatic(entry.second); });
}

}  // namespace

bool Session::remembers_for(const config::Agent& agent) const {
  return api || std::ranges::any_of(agent.servers, uses_auto, &config::AgentServer::toolset);
}

}  // namespace mcpgate::sessions
