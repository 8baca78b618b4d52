#pragma once

#include <string>
#include <string_view>

#include "mcp/json/document.hpp"

namespace mcpgate::cli {

// The command of mcpgate's own that a `bash` call would run, if that can approve a call, change the policy or speak as
// the user; otherwise empty. An agent that shares its user's account could do all that with the user's keys.
std::string control_command_in(json::Value input, std::string_view cwd);

}  // namespace mcpgate::cli
