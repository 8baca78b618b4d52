#include "policy/rules/parse.hpp"

#include <set>

#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"
#include "policy/rules/checkers.hpp"
#include "policy/rules/rate_limits.hpp"
#include "policy/rules/reader.hpp"

namespace mcpgate::policy {
namespace {

using Words = std::vector<std::string_view>;

std::string read_id(RuleReader& reader, json::Value value, RuleIds& taken) {
  std::string id = reader.text(value);
  if (!value.is_string()) return id;
  if (id.empty()) {
    reader.fault(value, "an id cannot be empty");
  } else if (!taken.insert(id).second) {
    reader.fault(value, "duplicate id " + json::quote(id));
  }
  return id;
}

Approvers read_approvers(RuleReader& reader, json::Value rule, Permission effect) {
  constexpr std::size_t most_approvals = 100;
  auto approvers = Approvers::parse(rule["approvers"]);
  if (!approvers) reader.fault(rule["approvers"], approvers.error());
  for (const json::Value group : rule["approvers"].elements()) reader.unexpanded(group);
  const std::size_t people = reader.count(rule["min_approvals"], 1, most_approvals).value_or(1);
  if (!approvers) return {};
  if (people > 1 && approvers->self)
    reader.fault(rule["min_approvals"], R"("self" is one person, so nobody could reach this)");
  approvers->need(people);
  for (const std::string_view key : {"approvers", "min_approvals"}) {
    if (rule[key] && effect != Permission::ask) reader.fault(rule[key], "only an ask rule has " + std::string(key));
  }
  return *std::move(approvers);
}

std::string read_mark(RuleReader& reader, json::Value rule, bool sets_mark) {
  if (sets_mark) reader.require(rule, "mark");
  if (!sets_mark && rule["mark"])
    reader.fault(rule["mark"], R"(only a rule with "effect": "mark" sets one; "after" tests for one)");
  return reader.name(rule["mark"], 64);
}

Rule read_rule(RuleReader& reader, json::Value object, RuleIds& taken) {
  static const Words keys = with_shared_keys({"effect", "mark", "approvers", "min_approvals"});
  const std::size_t earlier_faults = reader.faults().size();
  if (!reader.object(object, keys)) return {};
  reader.require(object, "id");
  reader.require(object, "effect");
  const auto effect = reader.one_of(object["effect"], Words{"allow", "ask", "deny", "mark"});
  const bool sets_mark = object["effect"].string() == "mark";
  Rule rule = read_selecting_part(reader, object, taken);
  if (effect && !sets_mark) rule.effect = static_cast<Permission>(*effect);
  rule.mark = read_mark(reader, object, sets_mark);
  rule.approvers = read_approvers(reader, object, rule.effect);
  if (rule.effect == Permission::allow && object["after"])
    reader.fault(object["after"], "an allow rule cannot wait for a mark, since a mark must never loosen a decision");
  try_examples(reader, reader.faults().size() == earlier_faults ? &rule : nullptr, object["examples"]);
  return rule;
}

Checker read_checker(RuleReader& reader, json::Value object, RuleIds& taken) {
  using enum Checker::Stage;
  const std::size_t earlier_faults = reader.faults().size();
  reader.require(object, "id");
  Checker checker{read_selecting_part(reader, object, taken)};
  if (reader.one_of(object["on"], Words{"call", "result"}) == 1) checker.stage = result;
  if (object["type"].string() == "model") {
    if (checker.stage == result) reader.fault(object["on"], "a model is never shown a result");
    if (object["after"])
      reader.fault(object["after"], "a model cannot wait for a mark, since a mark must never loosen a decision");
    checker.stage = settle;
    checker.effect = Permission::allow;
  }
  try_examples(reader, reader.faults().size() == earlier_faults ? &checker : nullptr, object["examples"]);
  return checker;
}

ParsedRules assembled(std::vector<Rule> rules, std::vector<RateLimit> limits, std::vector<Checker> checkers) {
  std::vector<Rule> deciding;
  std::vector<Rule> marking;
  for (Rule& rule : rules) (rule.mark.empty() ? deciding : marking).push_back(std::move(rule));
  // The same limit in two files is one limit, or it would count each call twice.
  std::ranges::sort(limits, {}, &RateLimit::identity);
  limits.erase(std::ranges::unique(limits, {}, &RateLimit::identity).begin(), limits.end());

  return {.rules = std::make_shared<const RuleSet>(std::move(deciding), std::move(marking)),
          .rate_limits = std::make_shared<const RateLimits>(std::move(limits)),
          .checkers = checkers.empty() ? nullptr : std::make_shared<const Checkers>(std::move(checkers))};
}

void refuse_unknown_marks(RuleReader& reader, std::span<const Rule> rules) {
  Words names(reader.context.known_marks.begin(), reader.context.known_marks.end());
  for (const Rule& rule : rules) {
    if (!rule.mark.empty()) names.push_back(rule.mark);
  }
  for (const json::Value awaited : reader.awaited_marks) {
    if (std::ranges::count(names, awaited.string()) != 0) continue;
    reader.fault(awaited, "no rule sets the mark " + json::quote(awaited.string()) +
                              (names.empty() ? "" : mcp::spelling_hint(awaited.string(), names)));
  }
}

template <typename Item>
std::vector<Item> read_lists(RuleReader& reader, std::span<const json::Value> lists,
                             Item (*read)(RuleReader&, json::Value, RuleIds&)) {
  std::vector<Item> items;
  RuleIds taken;
  for (const json::Value list : lists) {
    for (const json::Value object : reader.elements(list)) items.push_back(read(reader, object, taken));
  }
  return items;
}

}  // namespace

Words with_shared_keys(Words keys) {
  keys.insert(keys.end(), {"id", "description", "message", "mode", "when", "examples"});
  keys.insert(keys.end(), selector_keys().begin(), selector_keys().end());
  return keys;
}

Rule read_selecting_part(RuleReader& reader, json::Value object, RuleIds& taken) {
  Rule rule{.id = read_id(reader, object["id"], taken),
            .observe = reader.one_of(object["mode"], Words{"enforce", "observe"}) == 1,
            .selectors = read_selectors(reader, object),
            .message = reader.text(object["message"])};
  reader.text(object["description"]);
  for (const json::Value entry : reader.elements(object["when"])) rule.when.push_back(read_condition(reader, entry));
  return rule;
}

ParsedRules parse_rules(std::span<const json::Value> rule_lists, std::span<const json::Value> rate_limit_lists,
                        const RuleContext& context) {
  RuleReader reader(context);
  read_value_lists(reader);
  std::vector<Rule> rules = read_lists(reader, rule_lists, read_rule);
  std::vector<RateLimit> limits = read_lists(reader, rate_limit_lists, read_rate_limit);
  for (RateLimit& limit : limits) limit.identity.insert(0, context.origin);
  std::vector<Checker> checkers;
  checkers.reserve(context.checkers.size());
  RuleIds taken;
  for (const json::Value object : context.checkers) checkers.push_back(read_checker(reader, object, taken));
  refuse_unknown_marks(reader, rules);
  if (!reader.faults().empty()) return {.faults = reader.faults()};
  return assembled(std::move(rules), std::move(limits), std::move(checkers));
}

ParsedRules merge_rules(std::span<const ParsedRules> sets) {
  if (sets.size() == 1) return sets.front();
  std::vector<Rule> rules;
  std::vector<RateLimit> limits;
  std::vector<Checker> checkers;
  for (const ParsedRules& set : sets) {
    std::ranges::copy(set.rules->all(), std::back_inserter(rules));
    std::ranges::copy(set.rules->marking().all(), std::back_inserter(rules));
    std::ranges::copy(set.rate_limits->all(), std::back_inserter(limits));
    if (set.checkers) std::ranges::copy(set.checkers->all(), std::back_inserter(checkers));
  }
  return assembled(std::move(rules), std::move(limits), std::move(checkers));
}

Words checker_scope_keys() { return with_shared_keys({"on"}); }

}  // namespace mcpgate::policy
