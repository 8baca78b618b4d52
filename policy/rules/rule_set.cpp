#include "policy/rules/rule_set.hpp"

namespace mcpgate::policy {
namespace {

std::vector<Rule> by_id(std::vector<Rule> rules) {
  std::ranges::sort(rules, {}, &Rule::id);
  return rules;
}

bool is_stronger(const Restriction& one, const Restriction& other) {
  if (one.permission != other.permission) return one.permission > other.permission;
  return other.in_doubt && !one.in_doubt;
}

}  // namespace

Truth Rule::matches(Subject& subject) const {
  if (subject.call().kind == CallKind::relayed && !when.empty()) return Truth::no;
  const bool allows = effect == Permission::allow;
  Truth all = selectors.selects_actor(*subject.call().actor);
  if (all != Truth::no) all = std::min(all, all_hold(when, subject, allows));
  if (all != Truth::no) all = std::min(all, selectors.selects_effects(subject, allows));
  return allows ? truth_of(all == Truth::yes) : all;
}

Reason Restriction::reason() const {
  Reason given = rule->reason();
  if (swept) {
    given.message = "The rule applies to a file that the call's pattern, folder or command may take in.";
  } else if (in_doubt) {
    given.message = "The rule may apply: the call's effects, targets or groups are not all known.";
  }
  if ((swept || in_doubt) && !rule->message.empty()) given.message += ' ' + rule->message;
  return given;
}

RuleSet::RuleSet(std::vector<Rule> rules) : Selection(by_id(std::move(rules))) {}

Restriction RuleSet::restriction(Subject& subject, std::vector<Observation>& observed) const {
  Restriction strongest;
  if (all().empty()) return strongest;
  const Items rules = for_tool(subject.call().server, subject.call().name);
  for (const Rule* rule : *rules) {
    if (rule->effect == Permission::allow) continue;
    if (!rule->observe && !is_stronger({rule->effect}, strongest)) continue;
    const Truth match = rule->matches(subject);
    const bool swept = subject.take_sweep();
    if (match == Truth::no) continue;
    const Restriction found{match == Truth::yes ? rule->effect : Permission::ask, rule, match == Truth::unknown, swept};
    if (rule->observe) {
      observed.push_back({rule->id, found.permission});
    } else if (is_stronger(found, strongest)) {
      strongest = found;
    }
  }
  return strongest;
}

Approvers RuleSet::approvers(Subject& subject) const {
  Approvers named;
  const Items rules = for_tool(subject.call().server, subject.call().name);
  for (const Rule* rule : *rules) {
    if (rule->approvers != Approvers() && !rule->observe && rule->matches(subject) != Truth::no)
      named.add(rule->approvers);
  }
  return named;
}

const Rule* RuleSet::allowing_rule(Subject& subject, std::vector<Observation>& observed) const {
  const Rule* first = nullptr;
  const Items rules = for_tool(subject.call().server, subject.call().name);
  for (const Rule* rule : *rules) {
    if (rule->effect != Permission::allow || rule->matches(subject) != Truth::yes) continue;
    if (rule->observe) {
      observed.push_back({rule->id, Permission::allow});
    } else if (first == nullptr) {
      first = rule;
    }
  }
  return first;
}

}  // namespace mcpgate::policy
