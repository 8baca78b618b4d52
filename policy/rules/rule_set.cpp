#include "policy/rules/rule_set.hpp"

#include "mcp/json/writer.hpp"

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

std::string cause_of(const Mark& mark) {
  return "The mark " + json::quote(mark.name) + " was set by " + mark.tool +
         (mark.server.empty() ? "" : " on " + mark.server) +
         (mark.event_id.empty() ? "." : " (" + mark.event_id + ").");
}

}  // namespace

Truth applies(const Selectors& selectors, std::span<const Condition> when, Subject& subject, bool allows) {
  Truth all = selectors.selects_caller(subject.call());
  if (all != Truth::no) all = std::min(all, all_hold(when, subject, allows));
  if (all != Truth::no) all = std::min(all, selectors.selects_effects(subject, allows));
  return allows ? truth_of(all == Truth::yes) : all;
}

Truth Rule::matches(Subject& subject) const { return applies(selectors, when, subject, effect == Permission::allow); }

Reason Restriction::reason(std::span<const Mark> marks) const {
  Reason given = rule->reason();
  if (swept) {
    given.message = "The rule applies to a file that the call's pattern, folder or command may take in.";
  } else if (in_doubt) {
    given.message = "The rule may apply: the call's effects, targets or groups are not all known.";
  }
  if ((swept || in_doubt) && !rule->message.empty()) given.message += ' ' + rule->message;
  if (rule->selectors.after.empty()) return given;
  json::Array causes;
  for (const std::string& name : rule->selectors.after) {
    const Mark& mark = *find_mark(marks, name);
    causes.raw(mark_json(mark));
    given.message.append(given.message.empty() ? "" : " ").append(cause_of(mark));
  }
  given.marks = causes.take();
  return given;
}

RuleSet::RuleSet(std::vector<Rule> deciding, std::vector<Rule> marking)
    : Selection(by_id(std::move(deciding))), marking_(by_id(std::move(marking))) {
  for (const Rule& rule : marking_.all()) {
    if (std::ranges::count(mark_names_, rule.mark) == 0) mark_names_.push_back(rule.mark);
  }
}

std::vector<NewMark> RuleSet::marks_set_by(Subject& subject, std::vector<Observation>& observed) const {
  if (mark_names_.empty()) return {};
  std::vector<NewMark> marks;
  const Items rules = marking_.for_tool(subject.call().server, subject.call().name);
  for (const Rule* rule : *rules) {
    const bool is_set = !rule->observe && std::ranges::count(marks, rule->mark, &NewMark::name) != 0;
    if (is_set || rule->matches(subject) == Truth::no) continue;
    if (rule->observe) {
      observed.push_back({.rule = rule->id, .mark = rule->mark});
    } else {
      marks.push_back({rule->mark, rule->id});
    }
  }
  return marks;
}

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
