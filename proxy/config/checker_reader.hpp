#pragma once

#include <vector>

#include "proxy/config/checkers.hpp"
#include "proxy/config/expander.hpp"

namespace mcpgate::config {

// Adds one entry of `checkers`, and leaves the keys that it shares with a rule to the policy.
void read_checker(Reader& reader, Expander& expander, json::Value entry, std::vector<Checker>& checkers);

}  // namespace mcpgate::config
