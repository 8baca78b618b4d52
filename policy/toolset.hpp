#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace mcpgate::policy {

enum class PermissionPolicy : std::uint8_t { always_allow, always_ask, automatic };

constexpr std::string_view name_of(PermissionPolicy policy) {
  if (policy == PermissionPolicy::automatic) return "auto";
  return policy == PermissionPolicy::always_allow ? "always_allow" : "always_ask";
}

struct ToolSetting {
  bool enabled = true;
  PermissionPolicy policy = PermissionPolicy::always_ask;
  bool named = false;             // by a `configs` entry
  bool under_other_name = false;  // the entry is for the name that hosts see, and the tool has a copy of it
  bool operator==(const ToolSetting&) const = default;
};

// An agent's settings for one server's tools, with each entry's gaps already filled from the default.
struct Toolset {
  ToolSetting default_config;
  std::map<std::string, ToolSetting, std::less<>> configs;

  [[nodiscard]] ToolSetting setting(std::string_view tool) const {
    const auto entry = configs.find(tool);
    return entry == configs.end() ? default_config : entry->second;
  }

  // With no tool enabled, the server is closed to the agent for every method.
  [[nodiscard]] bool closed() const {
    bool any_enabled = default_config.enabled;
    for (const auto& [name, entry] : configs) any_enabled = any_enabled || entry.enabled;
    return !any_enabled;
  }

  bool operator==(const Toolset&) const = default;
};

}  // namespace mcpgate::policy
