#pragma once

#include <string_view>

#include "policy/auto/analysis.hpp"

namespace mcpgate::policy::shell {

// One kind of thing that a command does.
struct Hazard {
  std::string_view id;  // of its finding, and what `does` names in a pack
  Risk risk;
  Effects effects;
  std::string_view sentence;   // % stands for the command
  std::string_view elsewhere;  // of a contained one: what it is outside the workspace
};

const Hazard* find_hazard(std::string_view name);
// For names that are literals in the code.
const Hazard& hazard_named(std::string_view name);

}  // namespace mcpgate::policy::shell
