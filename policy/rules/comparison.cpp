#include "policy/rules/comparison.hpp"

#include "mcp/json/number.hpp"
#include "mcp/key_case.hpp"
#include "mcp/schema/validator.hpp"
#include "policy/auto/path.hpp"
#include "policy/auto/url.hpp"
#include "policy/secrets/scanner.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::size_t longest_spelling = 64;

// Whether the string `text` spells `value`, as "5.0" does 5 and "True" does true.
bool spells(json::Value text, json::Value value) {
  if (!text.is_string() || text.string().size() > longest_spelling) return false;
  if (!value.is_number() && !value.is_boolean()) return false;
  const auto parsed = json::Document::parse(mcp::fold_case(text.string()));
  return parsed && json::equal(parsed->root(), value);
}

bool may_be_read_as(json::Value value, json::Value listed) {
  if (listed.is_boolean() && value.is_number()) {
    return listed.is_true() == std::is_neq(json::compare_numbers(value.raw(), "0"));
  }
  return spells(value, listed) || spells(listed, value);
}

Truth test(const OneOf& list, json::Value value, Subject& subject) {
  if (value.is_string() && any_matches(list.strings, value.string())) return Truth::yes;
  if (!subject.budget().charge(static_cast<std::int64_t>(list.values.root().size()))) return Truth::unknown;
  Truth answer = Truth::no;
  for (const json::Value listed : list.values.root().elements()) {
    if (listed.kind() != value.kind()) {
      if (may_be_read_as(value, listed)) answer = Truth::unknown;
    } else if (!value.is_string() && json::equal(listed, value)) {
      return Truth::yes;
    }
  }
  // A server that takes one value or a list reads ["main"] as "main".
  for (const json::Value element : value.elements()) {
    if (test(list, element, subject) != Truth::no) return Truth::unknown;
  }
  return answer;
}

Truth test(const MatchesText& text, json::Value value, Subject& subject) {
  return value.is_string() ? subject.any_matches(text.patterns, value.string()) : Truth::unknown;
}

Truth test(const Bound& bound, json::Value value, Subject& /*subject*/) {
  if (!value.is_number()) return Truth::unknown;
  const auto order = json::compare_numbers(value.raw(), bound.number);
  return truth_of(std::is_eq(order) ? bound.inclusive : std::is_gt(order) == bound.is_lower);
}

Truth test(const PathUnder& under, json::Value value, Subject& subject) {
  const auto path = value.is_string() ? normalise_path(value.string(), subject.call().place.cwd) : std::nullopt;
  return path ? truth_of(any_matches(under.folders, *path)) : Truth::unknown;
}

Truth test(const HostIn& list, json::Value value, Subject& /*subject*/) {
  const auto host = url_host(value.string());
  return host ? truth_of(any_matches(list.hosts, *host)) : Truth::unknown;
}

Truth test(const FitsSchema& fits, json::Value value, Subject& subject) {
  const schema::Verdict verdict = fits.validator->check(value, subject.budget());
  return verdict == schema::Verdict::unknown ? Truth::unknown : truth_of(verdict == schema::Verdict::valid);
}

Truth test(const ContainsSecret& secret, json::Value value, Subject& subject) {
  if (!subject.budget().charge(std::ssize(value.raw()) / 2)) return Truth::unknown;
  return truth_of(subject.secrets().mask_json(value).has_value() == secret.expected);
}

}  // namespace

bool needs_a_string(const Comparison& test) {
  return std::holds_alternative<MatchesText>(test) || std::holds_alternative<PathUnder>(test) ||
         std::holds_alternative<HostIn>(test);
}

Truth compare(const Comparison& comparison, json::Value value, Subject& subject) {
  if (!subject.budget().charge(2)) return Truth::unknown;
  return std::visit([&](const auto& kind) { return test(kind, value, subject); }, comparison);
}

}  // namespace mcpgate::policy
