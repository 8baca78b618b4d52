#include "proxy/calls/host_tools.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/builtin_tools.hpp"
#include "proxy/calls/domain_lists.hpp"
#include "proxy/config/files.hpp"
#include "proxy/config/tools_reader.hpp"

namespace mcpgate::calls {
namespace {

// An empty name matches any.
json::Value entry_in(json::Value list, std::string_view type, std::string_view name) {
  for (const json::Value entry : list.elements()) {
    if (entry["type"].string() == type && (name.empty() || entry["name"].string() == name)) return entry;
  }
  return {};
}

// A host that is started in the root or a home folder does not make all of it a workspace.
bool can_be_workspace(const std::string& cwd, const policy::AutoSettings& settings) {
  static const std::string own_home = policy::collapse_path(config::environment("HOME").value_or("/"));
  return !cwd.empty() && cwd != "/" && cwd != own_home && !policy::locate(cwd, settings, {.local = true}).vital;
}

}  // namespace

std::expected<std::shared_ptr<const policy::Tool>, std::string> compile_custom_tool(json::Value entry) {
  json::Object definition;
  definition.string("name", entry["name"].string()).string("description", entry["description"].string());
  // Officially these two may be null, which JSON Schema does not allow.
  const json::Value schema = entry["input_schema"];
  std::vector<json::Edit> nulls;
  for (const std::string_view key : {"properties", "required"}) {
    if (schema[key].is_null()) nulls.push_back({key, ""});
  }
  return policy::compile_tool(
      json::Document::trusted(definition.raw("inputSchema", json::splice(schema, nulls)).take()).root());
}

HostTool find_custom_tool(json::Value tools, std::string_view name) {
  const json::Value custom = entry_in(tools, "custom", name);
  if (!custom) return {};
  const auto* policy = std::ranges::find(config::policy_names, custom["permission_policy"]["type"].string());
  const auto index = policy == config::policy_names.end() ? 0 : policy - config::policy_names.begin();
  return {.kind = events::UseKind::custom,
          .tool = compile_custom_tool(custom).value_or(nullptr),
          .setting = {.policy = static_cast<policy::PermissionPolicy>(index), .named = true},
          .entry = custom};
}

HostTool find_host_tool(json::Value tools, const policy::Toolset& built_in, std::string_view name,
                        bool host_brings_tools) {
  const json::Value toolset = entry_in(tools, "agent_toolset_20260401", {});
  HostTool found{.tool = {std::shared_ptr<void>(), policy::builtin_tool(name)},
                 .setting = built_in.setting(name),
                 .entry = entry_in(toolset["configs"], name, name)};
  if (!toolset && !host_brings_tools) found.setting.enabled = false;
  if (found.tool && toolset && found.setting.enabled) return found;
  const HostTool custom = find_custom_tool(tools, name);
  return custom.entry ? custom : found;
}

policy::Reason HostTool::refusal(json::Value input) const {
  return (setting.enabled ? domain_refusal(entry, input) : std::nullopt).value_or(policy::Reason());
}

policy::Place place_of_host(const std::string& cwd, const policy::AutoSettings& settings) {
  return {.local = true, .cwd = cwd, .extra_workspace = can_be_workspace(cwd, settings) ? std::string_view(cwd) : ""};
}

}  // namespace mcpgate::calls
