#pragma once

#include <string>
#include <vector>

#include "policy/rules/condition.hpp"
#include "policy/rules/selection.hpp"
#include "policy/rules/selectors.hpp"

namespace mcpgate::policy {

struct Rule {
  std::string id;
  Permission effect = Permission::deny;
  bool observe = false;
  Selectors selectors;
  std::vector<Condition> when;
  std::string message;
  Approvers approvers;

  // Leaves the server and the tool to RuleSet::for_tool.
  [[nodiscard]] Truth matches(Subject& subject) const;
  [[nodiscard]] Reason reason() const { return {std::string(reason::rule), id, message}; }
};

// What the deny and ask rules make of a call.
struct Restriction {
  Permission permission = Permission::allow;  // allow: none matched
  const Rule* rule = nullptr;
  bool in_doubt = false;  // the rule asks because something about the call is unknown
  bool swept = false;     // it is about a file that the call does not name outright

  [[nodiscard]] Reason reason() const;
};

// Sorted by id, so that the order in the files decides nothing, not even which rule is reported.
class RuleSet : public Selection<Rule> {
 public:
  explicit RuleSet(std::vector<Rule> rules);

  // Both add the matching rules in observe mode to `observed`.
  Restriction restriction(Subject& subject, std::vector<Observation>& observed) const;
  const Rule* allowing_rule(Subject& subject, std::vector<Observation>& observed) const;
  // Of every ask rule that matches or may match, not only of the one that is reported.
  Approvers approvers(Subject& subject) const;
};

}  // namespace mcpgate::policy
