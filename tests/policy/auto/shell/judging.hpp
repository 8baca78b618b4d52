#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "policy/auto/analysis.hpp"
#include "policy/auto/settings.hpp"

namespace mcpgate::policy {

inline const AutoSettings test_settings{.workspace = {"/workspace"},
                                        .trusted_hosts = {"*.corp.example"},
                                        .data_folder = "/var/lib/mcpgate",
                                        .config_files = {"/workspace/gate/config.json"}};
inline constexpr Place in_workspace{.local = true, .cwd = "/workspace"};

// The verdict when no user has asked for anything, and the first finding behind it: "deny recursive_delete".
inline std::string outcome(const Analysis& analysis) {
  const auto worst = std::ranges::max_element(analysis.findings, {}, &Finding::risk);
  if (worst == analysis.findings.end() || worst->risk <= Risk::contained) return "allow";
  return (worst->risk >= Risk::severe ? "deny " : "ask ") + std::string(worst->id);
}

}  // namespace mcpgate::policy
