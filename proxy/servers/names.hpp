#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/config/config.hpp"

// What tools and prompts are called on /mcp.
namespace mcpgate::servers {

// Claude Code puts "mcp__mcpgate__" in front, and drops names of more than 128 characters.
inline constexpr std::size_t longest_combined_name = 114;

// The server's name as model APIs take it in a tool's: each run of characters other than letters, digits, `_` and `-`
// becomes `_`. A name beyond ASCII also gets a short digest, which keeps it apart from others in its script.
std::string name_prefix(std::string_view server_name);
// The alias, or else prefix__name.
std::string combined_name(const config::AgentServer& server, std::string_view own_name);

struct NameReading {
  const config::AgentServer* server = nullptr;
  std::string own_name;
};

// Each server and own name that would be called this. There are several when one server's name begins with
// another's and "__", or when an alias looks like a combined name.
std::vector<NameReading> read_combined_name(std::span<const config::AgentServer> servers, std::string_view name);

}  // namespace mcpgate::servers
