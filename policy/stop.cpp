#include "policy/stop.hpp"

#include <algorithm>

#include "policy/rules/tool_names.hpp"

namespace mcpgate::policy {

struct Stop::Patterns {
  std::optional<TextPattern> server;
  std::optional<ToolName> tool;
  std::optional<TextPattern> principal;
};

std::optional<std::string> Stop::compile() {
  std::optional<std::string> fault;
  const auto glob_of = [&](std::string_view part, const std::string& text) -> std::optional<TextPattern> {
    if (text.empty() || kind == Kind::offboarded) return {};
    TextPattern::Result glob = TextPattern::glob(text);
    if (glob) return *std::move(glob);
    fault = std::string(part) + ": " + glob.error();
    return {};
  };
  const auto as_tool_name = [](TextPattern glob) { return ToolName(std::move(glob), {}); };
  patterns = std::make_shared<Patterns>(Patterns{
      glob_of("server", server), glob_of("tool", tool).transform(as_tool_name), glob_of("principal", principal)});
  return fault;
}

bool Stop::covers_server(std::string_view name) const {
  if (server.empty() || server == name) return true;
  return !name.empty() && patterns && patterns->server && patterns->server->matches(name);
}

bool Stop::covers_tool(std::string_view server_name, std::string_view name) const {
  if (tool.empty() || tool == name) return true;
  if (name.empty()) return false;
  return (patterns && patterns->tool && patterns->tool->matches(server_name, name)) ||
         std::ranges::any_of(also, [&](const Tool& one) { return one.server == server_name && one.name == name; });
}

bool Stop::covers_principal(std::string_view name) const {
  return principal.empty() || principal == name ||
         (patterns && patterns->principal && patterns->principal->matches(name));
}

std::optional<Reason> stop_reason(std::span<const Stop> stops, std::string_view server, std::string_view tool,
                                  std::string_view principal) {
  for (const Stop& stop : stops) {
    if (!stop.covers(server, tool, principal)) continue;
    return Reason{.code = std::string(reason::stopped),
                  .message = stop.message.empty() ? "An administrator has stopped such calls." : stop.message};
  }
  return {};
}

}  // namespace mcpgate::policy
