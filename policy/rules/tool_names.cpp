#include "policy/rules/tool_names.hpp"

#include <algorithm>

#include "mcp/characters.hpp"
#include "policy/builtin_tools.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::string_view name_joint = "__";

std::string bare_letters(std::string_view name) {
  std::string letters = mcp::lower(name);
  std::erase(letters, '_');
  return letters;
}

}  // namespace

ToolName::ToolName(TextPattern glob, std::span<const ToolAlias> aliases) : glob_(std::move(glob)) {
  std::vector<std::string_view> names{glob_.source()};
  if (names.back().starts_with("mcp__")) {
    names.push_back(names.back().substr(std::string_view("mcp__").size()));
    if (const std::size_t joint = names.back().find(name_joint); joint != std::string_view::npos)
      names.push_back(names.back().substr(joint + name_joint.size()));
  }
  for (const std::string_view name : names) {
    if (const auto pattern = TextPattern::glob(name); pattern && name.contains(name_joint))
      combined_.push_back(*pattern);
    std::ranges::copy_if(aliases, std::back_inserter(aliased_),
                         [&](const ToolAlias& one) { return one.alias == name; });
  }
  for (const std::string_view builtin : builtin_tool_names()) {
    if (bare_letters(builtin) == bare_letters(glob_.source())) aliased_.push_back({.tool = std::string(builtin)});
  }
}

bool ToolName::matches(std::string_view server, std::string_view tool) const {
  if (glob_.matches(tool)) return true;
  if (!combined_.empty() && !server.empty() &&
      any_matches(combined_, std::string(server).append(name_joint).append(tool)))
    return true;
  return std::ranges::any_of(aliased_, [&](const ToolAlias& one) { return one.server == server && one.tool == tool; });
}

}  // namespace mcpgate::policy
