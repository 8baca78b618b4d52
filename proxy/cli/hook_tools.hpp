#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proxy/cli/hook_hosts.hpp"

// Hosts' built-in tools in the terms of agent_toolset_20260401.
namespace mcpgate::cli {

struct MappedCall {
  std::string_view name;
  std::string input;
  std::string folder;  // where it runs, from the event's own folder; empty if it is that
};

// One for each file or address that the call names. None if the toolset has no such tool. Throws if the call is of a
// known tool and names nothing.
std::vector<MappedCall> map_host_tool(HookHost host, std::string_view tool, json::Value input);

// What a tool's response tells the model, without what only repeats the call.
std::string host_result_text(HookHost host, std::string_view tool, json::Value response);

}  // namespace mcpgate::cli
