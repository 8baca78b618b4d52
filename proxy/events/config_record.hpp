#pragma once

#include <expected>
#include <map>
#include <string>

#include "proxy/config/config.hpp"
#include "proxy/store/store.hpp"

namespace mcpgate::events {

// The policies that events name by digest.
inline constexpr const char* policies_table = "policies";
// Each agent's latest version by id, and every version by id and number.
inline constexpr const char* agents_table = "agents";
inline constexpr const char* agent_versions_table = "agent_versions";
std::string version_key(std::string_view id, std::int64_t version);

// Stores the configuration under its digest, gives each agent whose definition has changed its next version,
// and records both as one event. Gives the agents' versions by id.
store::Read<std::map<std::string, std::int64_t>> record_config(store::Store& store, const config::Config& config,
                                                               bool is_reload);

}  // namespace mcpgate::events
