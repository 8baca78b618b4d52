#pragma once

#include <string_view>

#include "policy/rules/rule_set.hpp"

namespace mcpgate::policy {

// Whether an allow rule that matches the call spells this target out, as a value, a host or a word of a command.
bool allow_rule_names(const RuleSet& rules, Subject& subject, std::string_view target);

}  // namespace mcpgate::policy
