#include "proxy/auth/key_terms.hpp"

#include <algorithm>

#include "proxy/auth/claims.hpp"

namespace mcpgate::auth {

KeyTerms::KeyTerms(const config::Config& config) : agents_(config.agents) {
  if (config.auth.oidc) grants_ = config.auth.oidc->groups;
}

bool KeyTerms::equals(const KeyTerms& other) const {
  return !agents_.empty() && !other.agents_.empty() && agents_.front()->name == other.agents_.front()->name &&
         grants_.empty() && other.grants_.empty();
}

void KeyTerms::apply(Identity& key) {
  if (agents_.empty()) return;
  if (!key.has_own_agent) {
    const auto chooses = [&](const config::GroupGrant& grant) { return !grant.agent.empty() && is_in(key, grant); };
    const auto grant = std::ranges::find_if(grants_, chooses);
    key.names_agent = grant != grants_.end();
    key.actor.agent = key.names_agent ? grant->agent : agents_.front()->name;
  }
  key.barred_servers = servers_barred_to(key, grants_);
  key.whole_agent = key.narrowed_agent = nullptr;
  const auto agent = std::ranges::find(agents_, key.actor.agent, &config::Agent::name);
  if (key.barred_servers.empty() || agent == agents_.end()) return;
  std::shared_ptr<const config::Agent>& narrowed = narrowed_[{key.actor.agent, key.barred_servers}];
  if (!narrowed) narrowed = key.view_of(*agent);
  key.narrowed_agent = narrowed;
  key.whole_agent = *agent;
}

}  // namespace mcpgate::auth
