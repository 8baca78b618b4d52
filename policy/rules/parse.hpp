#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mcp/json/reader.hpp"
#include "policy/rules/tool_names.hpp"

namespace mcpgate::policy {

class RuleSet;
class RateLimits;
class Checkers;

// What rules refer to outside themselves.
struct RuleContext {
  std::vector<json::Value> lists;  // the `lists` member of each file
  // The bytes of the file that this string of a list names.
  std::function<std::expected<std::string, std::string>(json::Value name)> read_file;
  std::vector<ToolAlias> aliases;
  std::string home;
  std::vector<json::Value> checkers;     // objects, of which only `type`, `on` and the keys of a rule are read
  std::vector<std::string> known_marks;  // that rules from elsewhere set
  std::string origin;                    // keeps the counts of these limits apart from those of limits from elsewhere
};

struct ParsedRules {
  // All are null if there is a fault. They keep no reference to the given documents.
  std::shared_ptr<const RuleSet> rules;
  std::shared_ptr<const RateLimits> rate_limits;
  std::vector<json::Complaint> faults;
  std::shared_ptr<const Checkers> checkers;  // also null if there are none
};

// Combines the `rules` and the `rate_limits` members of any number of files, and tries each rule's examples.
// Absent values are skipped. Reports every fault, not only the first.
ParsedRules parse_rules(std::span<const json::Value> rule_lists, std::span<const json::Value> rate_limit_lists,
                        const RuleContext& context = {});

// Sets that were read apart, so that no name in one can touch another, as one.
ParsedRules merge_rules(std::span<const ParsedRules> sets);

// The keys that a checker shares with a rule.
std::vector<std::string_view> checker_scope_keys();

}  // namespace mcpgate::policy
