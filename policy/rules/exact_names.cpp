#include "policy/rules/exact_names.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/url.hpp"
#include "policy/rules/value_list.hpp"

namespace mcpgate::policy {
namespace {

bool spells_out(std::string_view written, std::string_view target) {
  return written == target || text::listed(written, target);
}

bool names_exactly(const Comparison& comparison, std::string_view target) {
  const auto any_source = [](const std::vector<TextPattern>& patterns, std::string_view wanted) {
    return !text::has_glob(wanted) &&
           std::ranges::any_of(patterns, [&](const TextPattern& one) { return spells_out(one.source(), wanted); });
  };
  if (const auto* one_of = std::get_if<OneOf>(&comparison)) {
    return std::ranges::any_of(one_of->values.root().elements(), [&](json::Value value) {
      return spells_out(value.is_number() ? value.raw() : value.string(), target);
    });
  }
  if (const auto* matching = std::get_if<MatchesText>(&comparison)) return any_source(matching->patterns, target);
  if (const auto* hosts = std::get_if<HostIn>(&comparison))
    return any_source(hosts->hosts, url_host(target).value_or(std::string(target)));
  const auto* in_list = std::get_if<InList>(&comparison);
  return in_list != nullptr && in_list->list->spells_out(target);
}

bool names_exactly(const Condition& condition, std::string_view target) {
  const auto names = [&](const auto& part) { return names_exactly(part, target); };
  return !condition.negated &&
         (std::ranges::any_of(condition.comparisons, names) || std::ranges::any_of(condition.any, names));
}

}  // namespace

bool allow_rule_names(const RuleSet& rules, Subject& subject, std::string_view target) {
  const auto selected = rules.for_tool(subject.call().server, subject.call().name);
  return !target.empty() && std::ranges::any_of(*selected, [&](const Rule* rule) {
    const auto names = [&](const Condition& condition) { return names_exactly(condition, target); };
    return rule->effect == Permission::allow && !rule->observe && subject.budget().charge(100) &&
           std::ranges::any_of(rule->when, names) && rule->matches(subject) == Truth::yes;
  });
}

}  // namespace mcpgate::policy
