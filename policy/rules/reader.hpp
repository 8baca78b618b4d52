#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/rules/parse.hpp"
#include "policy/rules/rule_set.hpp"

namespace mcpgate::policy {

// Reads the values of a rule file, in which null never stands for a value that was left out.
class RuleReader : public json::Reader {
 public:
  explicit RuleReader(const RuleContext& rule_context) : context(rule_context) {}

  // The elements that are strings. An empty list is a fault.
  std::vector<json::Value> strings(json::Value value);
  // The string with `$${` as `${`. A reference is a fault, since nothing expands it; a path's leading ${HOME} is not.
  std::string unexpanded(json::Value string);
  void add_pattern(std::vector<TextPattern>& patterns, json::Value place, TextPattern::Result pattern);

  const RuleContext& context;
  ValueLists lists;                        // null for one that is at fault
  std::vector<json::Value> awaited_marks;  // each name under an `after`
};

void read_value_lists(RuleReader& reader);

struct RateLimit;
using RuleIds = std::set<std::string, std::less<>>;

// What rules and limits have in common: their keys, and a deny rule made of those.
std::vector<std::string_view> with_shared_keys(std::vector<std::string_view> keys);
Rule read_selecting_part(RuleReader& reader, json::Value object, RuleIds& taken);
RateLimit read_rate_limit(RuleReader& reader, json::Value object, RuleIds& taken);

// The keys that read_selectors reads.
std::span<const std::string_view> selector_keys();
Selectors read_selectors(RuleReader& reader, json::Value object);
Condition read_condition(RuleReader& reader, json::Value entry);
ArgumentPointer read_pointer(RuleReader& reader, json::Value value);

// Notes each example on which the rule does not do as its author expects. A null `rule` has faults of its own.
void try_examples(RuleReader& reader, const Rule* rule, json::Value examples);

}  // namespace mcpgate::policy
