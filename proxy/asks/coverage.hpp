#pragma once

#include <string>
#include <vector>

#include "mcp/json/document.hpp"
#include "policy/decision.hpp"

namespace mcpgate::asks {

// What a call asks about, as far as a lasting approval goes by that.
struct Coverage {
  bool possible = false;  // no earlier answer holds for a rule, a pin, a secret or a target's origin
  std::string project;    // empty: none
  // What `auto` found. None if the tool's policy is to always ask.
  std::vector<policy::AskingPart> parts;
  // It is a command that no program and subcommand stand for, so only the very same one is covered.
  bool whole_command = false;

  static Coverage of(const policy::Decision& decision, json::Value input, std::string_view project);
  static Coverage from_json(json::Value saved);
  // Empty unless it is possible.
  [[nodiscard]] std::string json() const;
};

}  // namespace mcpgate::asks
