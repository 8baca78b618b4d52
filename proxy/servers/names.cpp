#include "proxy/servers/names.hpp"

namespace mcpgate::servers {
namespace {
constexpr std::string_view separator = "__";
}

std::string combined_name(const config::AgentServer& server, std::string_view own_name) {
  const auto alias = server.server->aliases.find(own_name);
  if (alias != server.server->aliases.end()) return alias->second;
  return std::string(server.name).append(separator).append(own_name);
}

std::vector<NameReading> read_combined_name(std::span<const config::AgentServer> servers, std::string_view name) {
  std::vector<NameReading> readings;
  for (const config::AgentServer& server : servers) {
    for (const auto& [own_name, alias] : server.server->aliases) {
      if (alias == name) readings.push_back({&server, own_name});
    }
    if (!name.starts_with(server.name) || !name.substr(server.name.size()).starts_with(separator)) continue;
    const std::string_view own_name = name.substr(server.name.size() + separator.size());
    if (!server.server->aliases.contains(own_name)) readings.push_back({&server, std::string(own_name)});
  }
  return readings;
}

}  // namespace mcpgate::servers
