#pragma once

#include <vector>

#include "policy/rules/lint.hpp"
#include "proxy/config/config.hpp"

namespace mcpgate::cli {

// What rules say of people and agents that does not fit those of the file. Others may be made through the API or sign
// in, so only a likely slip, or a quorum that the file's keys cannot reach without sign-in, is reported.
std::vector<policy::Warning> lint_callers(const config::Config& config);

}  // namespace mcpgate::cli
