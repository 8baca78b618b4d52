#include "policy/rules/comparison.hpp"

#include "mcp/json/number.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"
#include "mcp/schema/validator.hpp"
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

// An argument that a test of text passes or fails may, as a path, lead somewhere else.
Truth also_as_path(Truth as_text, std::span<const TextPattern> paths, std::string_view text, Subject& subject) {
  constexpr std::size_t longest_path = 4096;
  if (paths.empty() || text.empty() || text.size() > longest_path || text.contains("://")) return as_text;
  const auto is_anywhere = [](const TextPattern& path) { return path.source().starts_with('*'); };
  const bool anywhere = std::ranges::all_of(paths, is_anywhere);
  const bool detours = text.contains("..") || text.starts_with('~');
  const std::string_view cwd = anywhere ? "/" : subject.call().place.cwd;
  const NamedPath path = NamedPath::of(text, cwd, subject.home());
  if (!path.is_known() && !detours) return as_text;
  subject.budget().charge(std::ssize(text));
  const Truth as_path = match_path(paths, path, subject);
  if (as_text == Truth::yes) return as_path != Truth::yes && text.contains("..") ? Truth::unknown : as_text;
  const bool by_home = as_path == Truth::yes &&
                       std::ranges::all_of(paths, [](const TextPattern& one) { return one.source().starts_with('~'); });
  return by_home ? Truth::yes : std::max(as_text, std::min(as_path, Truth::unknown));
}

Truth test(const OneOf& list, json::Value value, Subject& subject) {
  if (value.is_string()) {
    const Truth found =
        also_as_path(truth_of(any_matches(list.strings, value.string())), list.paths, value.string(), subject);
    if (found != Truth::no) return found;
  }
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
  if (!value.is_string()) return Truth::unknown;
  return also_as_path(subject.any_matches(text.patterns, value.string()), text.paths, value.string(), subject);
}

Truth test(const Bound& bound, json::Value value, Subject& /*subject*/) {
  if (!value.is_number()) return Truth::unknown;
  const auto order = json::compare_numbers(value.raw(), bound.number);
  return truth_of(std::is_eq(order) ? bound.inclusive : std::is_gt(order) == bound.is_lower);
}

Truth test(const PathUnder& under, json::Value value, Subject& subject) {
  if (!subject.budget().charge(std::ssize(value.string()))) return Truth::unknown;
  return match_path(under.paths, NamedPath::of(value.string(), subject.call().place.cwd, subject.home()), subject);
}

Truth test(const HostIn& list, json::Value value, Subject& /*subject*/) {
  const auto host = url_host(value.string());
  return host ? truth_of(any_matches(list.hosts, *host)) : Truth::unknown;
}

Truth test(const InList& in, json::Value value, Subject& subject) {
  if (value.is_number()) return in.list->has_number(value.raw());
  if (value.is_string()) return in.list->has_text(value.string(), in.ignore_case, subject);
  // A server that takes one value or a list reads ["main"] as "main".
  const auto is_listed = [&](json::Value element) { return test(in, element, subject) != Truth::no; };
  return value.is_object() || std::ranges::any_of(value.elements(), is_listed) ? Truth::unknown : Truth::no;
}

Truth test(const FitsSchema& fits, json::Value value, Subject& subject) {
  const schema::Verdict verdict = fits.validator->check(value, subject.budget());
  return verdict == schema::Verdict::unknown ? Truth::unknown : truth_of(verdict == schema::Verdict::valid);
}

Truth test(const ContainsSecret& secret, json::Value value, Subject& subject) {
  if (!subject.budget().charge(std::ssize(value.raw()) / 2)) return Truth::unknown;
  return truth_of(subject.secrets().holds_secret(value) == secret.expected);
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

Truth compare(const Comparison& comparison, const NamedPath& path, Subject& subject) {
  const auto of_kind = [&]<typename Kind>(const Kind& kind) {
    if constexpr (requires { kind.paths; }) {
      return match_path(kind.paths, path, subject);
    } else if constexpr (std::is_same_v<Kind, InList>) {
      return kind.list->has_path(path, kind.ignore_case, subject);
    } else {
      if (path.absolute.empty() || path.wild || path.sweep == NamedPath::Sweep::below) return Truth::unknown;
      return test(kind, json::Document::trusted(json::quote(path.absolute)).root(), subject);
    }
  };
  return subject.budget().charge(2) ? std::visit(of_kind, comparison) : Truth::unknown;
}

}  // namespace mcpgate::policy
