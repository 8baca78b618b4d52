#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/rules/subject.hpp"
#include "policy/rules/text_pattern.hpp"
#include "policy/rules/tool_names.hpp"

namespace mcpgate::policy {

// Which calls a rule or a rate limit is about. An empty member was left out.
struct Selectors {
  std::vector<TextPattern> servers;
  std::vector<TextPattern> except_servers;
  std::vector<ToolName> tools;
  std::vector<ToolName> except_tools;
  std::vector<TextPattern> agents;
  std::vector<TextPattern> principals;
  std::vector<TextPattern> except_principals;
  std::vector<TextPattern> groups;
  std::vector<TextPattern> except_groups;
  Effects effects;
  std::vector<std::string> after;  // marks, all of which the conversation must have

  [[nodiscard]] bool selects_server(std::string_view server) const;
  // An empty `tool` stands for a relayed request, which is no tool and has no effects.
  [[nodiscard]] bool selects_tool(std::string_view server, std::string_view tool) const;
  [[nodiscard]] Truth selects_caller(const Call& call) const;
  // An allow rule must list every effect of the call; for anything else one is enough.
  [[nodiscard]] Truth selects_effects(Subject& subject, bool allows) const;
};

inline bool selects(std::span<const TextPattern> selector, std::string_view name) {
  return selector.empty() || any_matches(selector, name);
}

}  // namespace mcpgate::policy
