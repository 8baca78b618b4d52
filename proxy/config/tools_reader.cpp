#include "proxy/config/tools_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"
#include "policy/builtin_tools.hpp"

namespace mcpgate::config {
namespace {

using policy::PermissionPolicy;
using policy::ToolSetting;

constexpr std::string_view built_in_type = "agent_toolset_20260401";

struct WebOption {
  std::string_view tool;
  std::string_view key;
  json::Kind kind;
};

constexpr auto web_options = std::to_array<WebOption>({
    {"web_fetch", "allowed_domains", json::Kind::array},
    {"web_fetch", "blocked_domains", json::Kind::array},
    {"web_fetch", "max_content_tokens", json::Kind::number},
    {"web_fetch", "url_sources", json::Kind::object},
    {"web_search", "allowed_domains", json::Kind::array},
    {"web_search", "blocked_domains", json::Kind::array},
    {"web_search", "user_location", json::Kind::object},
});

std::string policy_json(PermissionPolicy policy) { return json::Object().string("type", name_of(policy)).take(); }

json::Object& add_setting(json::Object& object, const ToolSetting& setting) {
  return object.boolean("enabled", setting.enabled).raw("permission_policy", policy_json(setting.policy));
}

class ToolsReader {
 public:
  ToolsReader(Reader& reader, Agent& agent) : reader_(reader), servers_(agent.servers), built_in_(agent.built_in) {}

  std::string read(json::Value list) {
    json::Array tools;
    for (const json::Value entry : reader_.elements(list)) {
      Fields fields(reader_, entry);
      const std::string_view type = reader_.keyword(fields.required("type"), {"mcp_toolset", built_in_type, "custom"});
      if (type == "mcp_toolset") tools.raw(mcp_toolset(fields, fields.required("mcp_server_name")));
      if (type == built_in_type) tools.raw(built_in_toolset(fields));
      if (type == "custom") tools.raw(custom_tool(fields));
      if (type.empty()) fields.abandon();
    }
    for (AgentServer& server : servers_) {
      Fields nothing(reader_, {});
      if (!with_toolset_.contains(server.name)) tools.raw(server_toolset(nothing, server));
    }
    return tools.take();
  }

 private:
  PermissionPolicy read_policy(json::Value object, PermissionPolicy fallback) {
    if (object.is_string()) {
      reader_.fault(object, R"(expected an object such as {"type": "always_ask"}, found a string)");
      return fallback;
    }
    const json::Value type = Fields(reader_, object).required("type");
    if (type.string().contains("deny")) {
      reader_.fault(type, R"(there is no policy that denies; set "enabled": false, or write a rule)");
      return fallback;
    }
    const auto index = reader_.one_of(type, policy_names);
    return index ? static_cast<PermissionPolicy>(*index) : fallback;
  }

  ToolSetting read_setting(Fields& fields, const ToolSetting& fallback) {
    return {.enabled = reader_.flag(fields["enabled"], fallback.enabled),
            .policy = read_policy(fields["permission_policy"], fallback.policy)};
  }

  void add_built_in_fields(Fields& fields, std::string_view tool, json::Object& resolved) {
    reader_.one_of(fields["name"], policy::builtin_tool_names());
    reader_.keyword(fields["type"], {tool});
    resolved.string("type", tool);
    for (const WebOption& option : web_options) {
      if (option.tool != tool) continue;
      const json::Value value = reader_.as(option.kind, fields[option.key]);
      if (value || option.key == "url_sources") resolved.raw(option.key, value ? json::canonical(value) : "null");
      if (!value.is_array()) continue;
      if (reader_.names(value).empty() || value.size() > 64) reader_.fault(value, "must have 1 to 64 entries");
      if (option.key == "blocked_domains" && fields["allowed_domains"]) {
        reader_.fault(value, "cannot be combined with allowed_domains");
      }
    }
  }

  std::string read_toolset(Fields& fields, json::Object resolved, policy::Toolset& toolset, bool built_in) {
    Fields default_fields(reader_, fields["default_config"]);
    toolset.default_config = read_setting(default_fields, toolset.default_config);
    json::Object default_config;
    resolved.raw("default_config", add_setting(default_config, toolset.default_config).take());

    json::Array configs;
    for (const json::Value entry : reader_.elements(fields["configs"])) {
      Fields config(reader_, entry);
      const std::string name = reader_.name(config.required("name"), 128);
      if (name.contains('*')) reader_.fault(entry["name"], "this is one tool's exact name; only rules take wildcards");
      ToolSetting setting = read_setting(config, toolset.default_config);
      setting.named = true;
      if (!toolset.configs.emplace(name, setting).second && !name.empty()) {
        reader_.fault(entry["name"], "this tool is configured twice");
      }
      json::Object resolved_config;
      add_setting(resolved_config.string("name", name), setting);
      if (built_in && !name.empty()) add_built_in_fields(config, name, resolved_config);
      configs.raw(resolved_config.take());
    }
    return resolved.raw("configs", configs.take()).take();
  }

  std::string server_toolset(Fields& fields, AgentServer& server) {
    std::string resolved =
        read_toolset(fields, json::Object().string("type", "mcp_toolset").string("mcp_server_name", server.name),
                     server.toolset, false);
    for (const json::Value entry : fields["configs"].elements()) {
      const auto shown = server.toolset.configs.find(entry["name"].string());
      const std::string own = shown == server.toolset.configs.end() ? "" : own_name(server, shown->first);
      if (own.empty() || shown->second.under_other_name) continue;
      if (!server.toolset.configs.emplace(own, shown->second).second)
        reader_.fault(entry["name"], "this tool is configured twice, also as " + json::quote(own));
      shown->second.under_other_name = true;
    }
    return resolved;
  }

  // The server's own name for the tool that hosts show as `name`, or nothing.
  static std::string own_name(const AgentServer& server, std::string_view name) {
    const std::string prefix = server.name + "__";
    if (const std::size_t joint = name.find("__", 5); name.starts_with("mcp__") && joint != std::string_view::npos)
      name.remove_prefix(name.substr(5).starts_with(prefix) ? 5 : joint + 2);
    if (server.server && !server.server->aliases.contains(name)) {
      for (const auto& [own, alias] : server.server->aliases) {
        if (alias == name) return own;
      }
    }
    return name.starts_with(prefix) ? std::string(name.substr(prefix.size())) : "";
  }

  std::string mcp_toolset(Fields& fields, json::Value name) {
    AgentServer unknown{.name = reader_.name(name)};
    const auto server = std::ranges::find(servers_, unknown.name, &AgentServer::name);
    if (unknown.name.empty()) return server_toolset(fields, unknown);
    if (server == servers_.end()) {
      std::vector<std::string_view> names;
      names.reserve(servers_.size());
      for (const AgentServer& known : servers_) names.emplace_back(known.name);
      reader_.fault(name, fmt::format("mcp_servers has no server {}{}", json::quote(unknown.name),
                                      names.empty() ? "" : mcp::spelling_hint(unknown.name, names)));
    } else if (!with_toolset_.insert(unknown.name).second) {
      reader_.fault(name, "this server already has a toolset");
    } else {
      return server_toolset(fields, *server);
    }
    return server_toolset(fields, unknown);
  }

  std::string built_in_toolset(Fields& fields) {
    if (has_built_in_) reader_.fault(fields["type"], "this agent already has the built-in toolset");
    has_built_in_ = true;
    return read_toolset(fields, json::Object().string("type", built_in_type), built_in_, true);
  }

  std::string custom_tool(Fields& fields) {
    const std::string name = reader_.name(fields.required("name"), 128);
    if (!std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; })) {
      reader_.fault(fields["name"], "may hold only letters, digits, _ and -");
    }
    if (!custom_tools_.insert(name).second && !name.empty())
      reader_.fault(fields["name"], "this tool is defined twice");
    // Left out unless it was set, since only then do the tool's events carry a verdict.
    const json::Value stated = fields["permission_policy"];
    const json::Value schema = reader_.as(json::Kind::object, fields.required("input_schema"));
    return json::Object()
        .string("type", "custom")
        .string("name", name)
        .string("description", reader_.text(fields.required("description"), 100000))
        .raw("input_schema", schema ? json::canonical(schema) : "{}")
        .optional_raw("permission_policy",
                      stated ? policy_json(read_policy(stated, PermissionPolicy::always_allow)) : "")
        .take();
  }

  Reader& reader_;
  std::vector<AgentServer>& servers_;
  policy::Toolset& built_in_;
  std::set<std::string> with_toolset_;
  std::set<std::string> custom_tools_;
  bool has_built_in_ = false;
};

}  // namespace

std::string read_tools(Reader& reader, json::Value list, Agent& agent) { return ToolsReader(reader, agent).read(list); }

}  // namespace mcpgate::config
