#include <array>

#include "policy/rules/reader.hpp"

namespace mcpgate::policy {
namespace {

std::vector<TextPattern> read_globs(RuleReader& reader, json::Value list) {
  std::vector<TextPattern> globs;
  for (const json::Value glob : reader.strings(list))
    reader.add_pattern(globs, glob, TextPattern::glob(reader.unexpanded(glob)));
  return globs;
}

struct Selected {
  std::vector<TextPattern> only;
  std::vector<TextPattern> except;
};

Selected read_with_exceptions(RuleReader& reader, json::Value object, const std::string& key) {
  const json::Value exceptions = object["except_" + key];
  Selected selected{read_globs(reader, object[key])};
  if (!exceptions.is_array() || exceptions.size() > 0) selected.except = read_globs(reader, exceptions);
  const auto is_excepted = [&](std::string_view source) {
    return std::ranges::any_of(selected.except, [&](const TextPattern& excepted) {
      return excepted.source() == "*" || excepted.source() == source;
    });
  };
  // A caller may be in no group at all.
  const bool none_left = selected.only.empty() ? key != "groups" && is_excepted("*")
                                               : std::ranges::all_of(selected.only, is_excepted, &TextPattern::source);
  if (none_left) reader.fault(exceptions, "this excepts all of \"" + key + "\", so no call can ever match");
  return selected;
}

std::vector<ToolName> as_tool_names(const RuleReader& reader, std::vector<TextPattern> globs) {
  std::vector<ToolName> names;
  names.reserve(globs.size());
  for (TextPattern& glob : globs) names.emplace_back(std::move(glob), reader.context.aliases);
  return names;
}

Effects read_effects(RuleReader& reader, json::Value list) {
  Effects all;
  for (const json::Value name : reader.strings(list)) {
    const auto pattern = TextPattern::glob(name.string());
    Effects named;
    for (std::size_t index = 0; pattern && index < effect_names.size(); ++index) {
      if (pattern->matches(effect_names.at(index))) named |= static_cast<Effect>(index);
    }
    if (named.empty()) reader.one_of(name, effect_names);
    all |= named;
  }
  return all;
}

std::vector<std::string> read_awaited_marks(RuleReader& reader, json::Value list) {
  std::vector<std::string> names;
  for (const json::Value name : reader.strings(list)) {
    names.emplace_back(name.string());
    reader.awaited_marks.push_back(name);
  }
  return names;
}

}  // namespace

std::span<const std::string_view> selector_keys() {
  static constexpr auto keys = std::to_array<std::string_view>({"effects", "servers", "tools", "agents", "principals",
                                                                "groups", "except_servers", "except_tools",
                                                                "except_principals", "except_groups", "after"});
  return keys;
}

Selectors read_selectors(RuleReader& reader, json::Value object) {
  Selected servers = read_with_exceptions(reader, object, "servers");
  Selected tools = read_with_exceptions(reader, object, "tools");
  Selected principals = read_with_exceptions(reader, object, "principals");
  Selected groups = read_with_exceptions(reader, object, "groups");
  return {.servers = std::move(servers.only),
          .except_servers = std::move(servers.except),
          .tools = as_tool_names(reader, std::move(tools.only)),
          .except_tools = as_tool_names(reader, std::move(tools.except)),
          .agents = read_globs(reader, object["agents"]),
          .principals = std::move(principals.only),
          .except_principals = std::move(principals.except),
          .groups = std::move(groups.only),
          .except_groups = std::move(groups.except),
          .effects = read_effects(reader, object["effects"]),
          .after = read_awaited_marks(reader, object["after"])};
}

}  // namespace mcpgate::policy
