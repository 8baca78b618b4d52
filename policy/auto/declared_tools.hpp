#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/judge.hpp"

// `auto.tools`: what an operator says that a tool does, in place of what its name suggests. `server` is empty for a
// tool that the host runs.
namespace mcpgate::policy {

// As `analyse_call`, with the effects that are declared. The call's commands, queries, paths and URLs are still read.
Analysis analyse_declared_call(const ToolProfile& guessed, std::string_view server, json::Value arguments,
                               const AutoSettings& settings, const Place& place, mcp::WorkBudget& budget);

struct ShownEffects {
  std::vector<std::string> names;  // of effects, or else "by_arguments" or "unknown"
  bool declared = false;
};
ShownEffects effects_of_tool(const ToolProfile& tool, const AutoSettings& settings, std::string_view server);

}  // namespace mcpgate::policy
