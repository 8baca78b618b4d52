#pragma once

#include <string>
#include <vector>

#include "proxy/config/config.hpp"
#include "proxy/sandbox/program.hpp"

namespace mcpgate::upstream {

// A child's NAME=value entries: the few of `inherited` that launchers need, overridden by `configured`.
std::vector<std::string> child_environment(const char* const* inherited, const config::StringMap& configured);

// A stdio server as it is before its sandbox changes anything. `from_vault` are the caller's own variables.
sandbox::Program program_of(const config::Server& server, config::StringMap from_vault = {});

}  // namespace mcpgate::upstream
