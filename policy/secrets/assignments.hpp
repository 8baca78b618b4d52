#pragma once

#include <string_view>

#include "policy/secrets/characters.hpp"

namespace mcpgate::policy::secrets {

// The value that a text gives to a telling name, where `at` is at a stem in the name: NAME=value, "name": "value",
// --name value, <name>value, NAME 'value', setName("value"), or `name: NAME` beside `value: …`.
Span match_assignment(std::string_view text, std::size_t at);

}  // namespace mcpgate::policy::secrets
