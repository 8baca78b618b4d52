#include "proxy/auth/identity.hpp"

#include <algorithm>

#include "proxy/config/sign_in_reader.hpp"

namespace mcpgate::auth {

std::shared_ptr<const config::Agent> Identity::view_of(std::shared_ptr<const config::Agent> agent) const {
  if (barred_servers.empty() || !agent) return agent;
  if (agent == whole_agent) return narrowed_agent;
  auto narrowed = std::make_shared<config::Agent>(*agent);
  std::erase_if(narrowed->servers, [&](const config::AgentServer& server) {
    return std::ranges::count(barred_servers, server.server->name) != 0;
  });
  return narrowed;
}

Identity identity_of(const config::Key& key) {
  Identity identity{
      .actor = {.principal = key.owner.empty() ? key.name : key.owner, .groups = key.groups, .agent = key.agent},
      .credential = key.name,
      .has_owner = !key.owner.empty(),
      .names_agent = !key.agent.empty(),
      .has_own_agent = !key.agent.empty()};
  for (const Role role : key.roles) identity.roles.add(role);
  return identity;
}

std::vector<std::string> names_of(Roles roles) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < config::role_names.size(); ++index) {
    if (roles.any_of({static_cast<Role>(index)})) names.emplace_back(config::role_names.at(index));
  }
  return names;
}

}  // namespace mcpgate::auth
