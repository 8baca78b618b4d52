#include "policy/rules/parse.hpp"

#include <array>
#include <charconv>
#include <set>

#include "mcp/json/writer.hpp"
#include "policy/rules/rate_limits.hpp"
#include "policy/rules/reader.hpp"

namespace mcpgate::policy {
namespace {

using Words = std::vector<std::string_view>;
using Ids = std::set<std::string, std::less<>>;

constexpr double shortest_window_seconds = 0.001;
constexpr double longest_window_seconds = 366.0 * 24 * 60 * 60;

Words with_shared_keys(Words keys) {
  keys.insert(keys.end(), {"id", "description", "message"});
  keys.insert(keys.end(), selector_keys().begin(), selector_keys().end());
  return keys;
}

std::string read_id(RuleReader& reader, json::Value value, Ids& taken) {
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

Rule read_rule(RuleReader& reader, json::Value object, Ids& taken) {
  static const Words keys = with_shared_keys({"effect", "mode", "when", "examples", "approvers", "min_approvals"});
  const std::size_t earlier_faults = reader.faults().size();
  Rule rule;
  if (!reader.object(object, keys)) return rule;
  reader.require(object, "id");
  reader.require(object, "effect");
  rule.id = read_id(reader, object["id"], taken);
  rule.effect = static_cast<Permission>(reader.one_of(object["effect"], Words{"allow", "ask", "deny"}).value_or(0));
  rule.observe = reader.one_of(object["mode"], Words{"enforce", "observe"}) == 1;
  rule.message = reader.text(object["message"]);
  reader.text(object["description"]);
  rule.selectors = read_selectors(reader, object);
  rule.approvers = read_approvers(reader, object, rule.effect);
  for (const json::Value entry : reader.elements(object["when"])) rule.when.push_back(read_condition(reader, entry));
  try_examples(reader, reader.faults().size() == earlier_faults ? &rule : nullptr, object["examples"]);
  return rule;
}

std::chrono::milliseconds read_window(RuleReader& reader, json::Value value) {
  double seconds = 0;
  const std::string_view text = value.raw();
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (seconds >= shortest_window_seconds && seconds <= longest_window_seconds) {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  }
  if (value) reader.fault(value, "expected a number of seconds from 0.001 up to a year");
  return {};
}

RateLimit read_rate_limit(RuleReader& reader, json::Value object, Ids& taken) {
  static const Words keys = with_shared_keys({"calls", "seconds", "per"});
  RateLimit limit;
  if (!reader.object(object, keys)) return limit;
  reader.require(object, "calls");
  reader.require(object, "seconds");
  limit.id = read_id(reader, object["id"], taken);
  limit.identity = limit.id.empty() ? json::canonical(object) : json::quote(limit.id);
  limit.selectors = read_selectors(reader, object);
  limit.calls = object["calls"].integer().value_or(0);
  if (object["calls"] && limit.calls < 1) reader.fault(object["calls"], "expected a whole number, 1 or more");
  limit.window = read_window(reader, object["seconds"]);
  limit.per_principal = reader.one_of(object["per"], Words{"principal", "all"}) != 1;
  limit.message = reader.text(object["message"]);
  reader.text(object["description"]);
  return limit;
}

template <typename Item>
std::vector<Item> read_lists(RuleReader& reader, std::span<const json::Value> lists,
                             Item (*read)(RuleReader&, json::Value, Ids&)) {
  std::vector<Item> items;
  Ids taken;
  for (const json::Value list : lists) {
    for (const json::Value object : reader.elements(list)) items.push_back(read(reader, object, taken));
  }
  return items;
}

}  // namespace

ParsedRules parse_rules(std::span<const json::Value> rule_lists, std::span<const json::Value> rate_limit_lists,
                        const RuleContext& context) {
  RuleReader reader(context);
  read_value_lists(reader);
  std::vector<Rule> rules = read_lists(reader, rule_lists, read_rule);
  std::vector<RateLimit> limits = read_lists(reader, rate_limit_lists, read_rate_limit);
  if (!reader.faults().empty()) return {.faults = reader.faults()};

  // The same limit in two files is one limit, or it would count each call twice.
  std::ranges::sort(limits, {}, &RateLimit::identity);
  limits.erase(std::ranges::unique(limits, {}, &RateLimit::identity).begin(), limits.end());
  return {std::make_shared<const RuleSet>(std::move(rules)), std::make_shared<const RateLimits>(std::move(limits))};
}

}  // namespace mcpgate::policy
