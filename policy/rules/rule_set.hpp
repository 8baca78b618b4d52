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
  std::string mark;  // of a mark rule, whose `effect` is deny, so that it matches in doubt

  // Leaves the server and the tool to RuleSet::for_tool.
  [[nodiscard]] Truth matches(Subject& subject) const;
  [[nodiscard]] Reason reason() const { return {std::string(reason::rule), id, message}; }
};

// Doubt fails a rule that `allows`.
Truth applies(const Selectors& selectors, std::span<const Condition> when, Subject& subject, bool allows);

// What the deny and ask rules make of a call.
struct Restriction {
  Permission permission = Permission::allow;  // allow: none matched
  const Rule* rule = nullptr;
  bool in_doubt = false;  // the rule asks because something about the call is unknown
  bool swept = false;     // it is about a file that the call does not name outright

  [[nodiscard]] Reason reason(std::span<const Mark> marks) const;
};

// Sorted by id, so that the order in the files decides nothing, not even which rule is reported.
class RuleSet : public Selection<Rule> {
 public:
  // `all()` and `for_tool()` are about those that allow, ask or deny.
  RuleSet(std::vector<Rule> deciding, std::vector<Rule> marking);

  [[nodiscard]] const Selection<Rule>& marking() const { return marking_; }
  // Of all that a rule sets or would set.
  [[nodiscard]] const std::vector<std::string>& mark_names() const { return mark_names_; }

  // These three add the matching rules in observe mode to `observed`.
  Restriction restriction(Subject& subject, std::vector<Observation>& observed) const;
  const Rule* allowing_rule(Subject& subject, std::vector<Observation>& observed) const;
  std::vector<NewMark> marks_set_by(Subject& subject, std::vector<Observation>& observed) const;
  // Of every ask rule that matches or may match, not only of the one that is reported.
  Approvers approvers(Subject& subject) const;

 private:
  Selection<Rule> marking_;
  std::vector<std::string> mark_names_;
};

}  // namespace mcpgate::policy
