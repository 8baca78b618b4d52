#pragma once

#include "mcp/schema/finding.hpp"

namespace mcpgate::schema {

// The same for names that mcp::fold_case makes equal.
std::size_t case_blind_hash(std::string_view name);

// Members that differ only by case from a property that some schema declares for their place. This is apart
// from evaluation, so that it does not matter which branch the value matches.
Findings find_miscased(const Program& program, json::Value instance, mcp::WorkBudget& budget);

}  // namespace mcpgate::schema
