#pragma once

#include "policy/decide.hpp"
#include "proxy/events/shapes.hpp"

// The built-in and custom tools in the terms of the policy library, for live calls and for `eval`.
namespace mcpgate::calls {

struct HostTool {
  events::UseKind kind = events::UseKind::built_in;
  std::shared_ptr<const policy::Tool> tool;  // null if there is none of that name
  policy::ToolSetting setting;
  json::Value entry;  // a custom tool's definition, or a built-in one's entry in `configs`

  // What refuses the call before the policy is asked. The code is empty if nothing does.
  [[nodiscard]] policy::Reason refusal(json::Value input) const;
  // Officially, the event of an allowed custom tool shows no decision unless the tool has a policy.
  [[nodiscard]] bool states_allow() const { return kind != events::UseKind::custom || entry["permission_policy"]; }
};

// `cwd` is empty if it is unknown, and must outlive the result.
policy::Place place_of_host(const std::string& cwd, const policy::AutoSettings& settings);

// From its entry in an agent's `tools`.
std::expected<std::shared_ptr<const policy::Tool>, std::string> compile_custom_tool(json::Value entry);
HostTool find_custom_tool(json::Value tools, std::string_view name);
// An agent without the built-in toolset has none of its tools, unless the host brings its own.
HostTool find_host_tool(json::Value tools, const policy::Toolset& built_in, std::string_view name,
                        bool host_brings_tools);

}  // namespace mcpgate::calls
