#include "policy/rules/selectors.hpp"

namespace mcpgate::policy {

bool Selectors::selects_server(std::string_view server) const {
  return selects(servers, server) && !any_matches(except_servers, server);
}

bool Selectors::selects_tool(std::string_view server, std::string_view tool) const {
  if (!selects_server(server)) return false;
  if (tool.empty()) return tools.empty() && effects.empty();
  const auto is_it = [&](const ToolName& name) { return name.matches(server, tool); };
  return (tools.empty() || std::ranges::any_of(tools, is_it)) && std::ranges::none_of(except_tools, is_it);
}

Truth Selectors::selects_caller(const Call& call) const {
  const Actor& actor = *call.actor;
  if (std::ranges::any_of(after, [&](const std::string& name) { return find_mark(call.marks, name) == nullptr; }))
    return Truth::no;
  if (!selects(agents, actor.agent) || !selects(principals, actor.principal) ||
      any_matches(except_principals, actor.principal))
    return Truth::no;
  if (groups.empty() && except_groups.empty()) return Truth::yes;
  if (!actor.groups) return Truth::unknown;
  const auto is_in = [&](std::span<const TextPattern> selector) {
    return std::ranges::any_of(*actor.groups, [&](const std::string& group) { return any_matches(selector, group); });
  };
  return truth_of((groups.empty() || is_in(groups)) && !is_in(except_groups));
}

Truth Selectors::selects_effects(Subject& subject, bool allows) const {
  if (effects.empty()) return Truth::yes;
  const Analysis& analysis = subject.analysis();
  const bool has_one = analysis.effects.any_of(effects);
  if (allows) return truth_of(has_one && analysis.effects_known && analysis.effects.only(effects));
  if (has_one) return Truth::yes;
  return analysis.effects_known ? Truth::no : Truth::unknown;
}

}  // namespace mcpgate::policy
