#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/analysis.hpp"
#include "policy/auto/tool/profile.hpp"

namespace mcpgate::policy {

// What the tool does when an argument such as `action` or `method` has this value.
Deed deed_of_selector(std::string_view value, const ToolProfile& tool);

struct Manner {
  bool selected = false;  // an argument chose the deed
  Forms forms;
};

// The forms that an argument such as `force` or `visibility` gives the act.
Forms forms_of_argument(const Argument& argument);

// The finding for what the tool itself does, apart from what its arguments hold.
Finding own_finding(const ToolProfile& tool, const Deed& deed, Manner manner, std::vector<std::string> subjects);

}  // namespace mcpgate::policy
