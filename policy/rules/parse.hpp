#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mcp/json/reader.hpp"

namespace mcpgate::policy {

class RuleSet;
class RateLimits;

struct ParsedRules {
  // Both are null if there is a fault. They keep no reference to the given documents.
  std::shared_ptr<const RuleSet> rules;
  std::shared_ptr<const RateLimits> rate_limits;
  std::vector<json::Complaint> faults;
};

// Combines the `rules` and the `rate_limits` members of any number of files, and tries each rule's examples.
// Absent values are skipped. Reports every fault, not only the first.
ParsedRules parse_rules(std::span<const json::Value> rule_lists, std::span<const json::Value> rate_limit_lists);

}  // namespace mcpgate::policy
