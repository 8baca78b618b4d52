#include <array>

#include "mcp/json/number.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"
#include "mcp/schema/validator.hpp"
#include "policy/auto/path.hpp"
#include "policy/auto/url.hpp"
#include "policy/rules/reader.hpp"

namespace mcpgate::policy {
namespace {

// What a test is read with.
struct Operand {
  RuleReader& reader;
  std::string_view key;
  json::Value value;
  bool ignore_case;
};

Comparison read_one_of(const Operand& operand) {
  const auto& [reader, key, value, ignore_case] = operand;
  const bool is_list = key == "in";
  if (is_list && !value.is_array()) reader.fault(value, "expected a list");
  if (is_list && value.is_array() && value.size() == 0) reader.fault(value, "an empty list can never match");
  OneOf list{json::Document::trusted(is_list ? json::canonical(value) : '[' + json::canonical(value) + ']')};
  for (const json::Value listed : list.values.root().elements()) {
    if (listed.is_string()) reader.add_pattern(list.strings, value, TextPattern::literal(listed.string(), ignore_case));
  }
  return list;
}

Comparison read_text(const Operand& operand) {
  const auto& [reader, key, value, ignore_case] = operand;
  const auto compile = key == "glob" ? TextPattern::glob : TextPattern::regex;
  MatchesText text;
  if (!value.is_string() && !value.is_array()) {
    reader.fault(value, "expected a string or a list of strings");
    return text;
  }
  for (const json::Value source : value.is_string() ? std::vector{value} : reader.strings(value)) {
    reader.add_pattern(text.patterns, source, compile(source.string(), ignore_case));
  }
  return text;
}

Comparison read_bound(const Operand& operand) {
  const auto& [reader, key, value, ignore_case] = operand;
  if (!value.is_number()) reader.fault(value, "expected a number");
  return Bound{std::string(value.raw()), key.starts_with('g'), key.ends_with('e')};
}

Comparison read_folders(const Operand& operand) {
  PathUnder under;
  for (const json::Value folder : operand.reader.strings(operand.value)) {
    const auto path = normalise_path(folder.string(), {});
    if (!path) {
      operand.reader.fault(folder, "expected an absolute path, without ~ or variables");
    } else if (path->contains('*')) {
      operand.reader.fault(folder, R"("path_under" takes folders, not patterns; use "glob" for those)");
    } else {
      operand.reader.add_pattern(under.folders, folder, TextPattern::folder(*path, operand.ignore_case));
    }
  }
  return under;
}

// The pattern as url_host would spell its hosts.
std::optional<std::string> host_pattern(std::string_view text) {
  if (text.empty() || text.find_first_of("/@ ") != std::string_view::npos) return {};
  if (std::ranges::any_of(text, [](char byte) { return static_cast<signed char>(byte) < 0; })) return {};
  const auto colons = std::ranges::count(text, ':');
  if (colons == 1 || text.contains("]:")) return {};
  if (text.find_first_of("*?{") != std::string_view::npos || (colons == 0 && text.contains('['))) {
    return mcp::fold_case(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
  }
  const std::string host(text);
  return url_host("http://" + (colons > 0 && !text.starts_with('[') ? '[' + host + ']' : host) + '/');
}

Comparison read_hosts(const Operand& operand) {
  HostIn list;
  for (const json::Value host : operand.reader.strings(operand.value)) {
    if (const auto pattern = host_pattern(host.string())) {
      operand.reader.add_pattern(list.hosts, host, TextPattern::glob(*pattern));
    } else {
      operand.reader.fault(host, R"(expected a host in ASCII, such as "*.example.com", with no scheme, port or path)");
    }
  }
  return list;
}

Comparison read_schema(const Operand& operand) {
  const auto& [reader, key, value, ignore_case] = operand;
  if (!value.is_object()) {
    reader.fault(value, "expected a JSON Schema object");
    return FitsSchema{};
  }
  // The copy has none of the file's comments.
  const auto validator = schema::Validator::compile(json::Document::trusted(json::canonical(value)).root());
  if (!validator) reader.fault(value, "not a usable schema: " + validator.error());
  return FitsSchema{validator.value_or(nullptr)};
}

Comparison read_secret(const Operand& operand) {
  return ContainsSecret{operand.reader.flag(operand.value).value_or(true)};
}

struct TestKind {
  std::string_view key;
  Comparison (*read)(const Operand&);
  bool fits_paths;
  bool fits_urls;
};

constexpr std::array<TestKind, 12> test_kinds = {{
    {"equals", read_one_of, true, true},
    {"in", read_one_of, true, true},
    {"glob", read_text, true, true},
    {"matches", read_text, true, true},
    {"gt", read_bound, false, false},
    {"gte", read_bound, false, false},
    {"lt", read_bound, false, false},
    {"lte", read_bound, false, false},
    {"path_under", read_folders, true, false},
    {"host_in", read_hosts, false, true},
    {"schema", read_schema, true, true},
    {"contains_secret", read_secret, true, true},
}};

std::vector<std::string_view> entry_keys() {
  std::vector<std::string_view> keys = {"arg", "target", "exists", "not", "ignore_case", "if_missing"};
  for (const TestKind& kind : test_kinds) keys.push_back(kind.key);
  return keys;
}

void read_subject(RuleReader& reader, json::Value entry, Condition& condition) {
  const json::Value arg = entry["arg"];
  if (arg && entry["target"]) reader.fault(entry, R"(an entry tests "arg" or "target", not both)");
  if (!arg && !entry["target"] && !entry["contains_secret"]) reader.fault(entry, R"("arg" or "target" is required)");
  if (const auto kind = reader.one_of(entry["target"], std::array<std::string_view, 2>{"path", "url"})) {
    condition.target = *kind == 0 ? Target::Kind::path : Target::Kind::url;
  }
  const std::string text = reader.text(arg);
  const auto pointer = ArgumentPointer::parse(text);
  if (!pointer) {
    reader.fault(
        arg, "expected a JSON Pointer" + (text.starts_with('/') ? R"(, in which "~" is written "~0")"
                                                                : "; did you mean " + json::quote('/' + text) + '?'));
    return;
  }
  condition.arg = *pointer;
  for (const ArgumentPointer::Token& token : pointer->tokens()) {
    if (token.text != "*" && token.text.contains('*'))
      reader.fault(arg, R"("*" must be a whole step, as in "/files/*/path")");
  }
}

bool leave_no_number(const Bound& lower, const Bound& upper) {
  if (!lower.is_lower || upper.is_lower) return false;
  const auto order = json::compare_numbers(lower.number, upper.number);
  return std::is_gt(order) || (std::is_eq(order) && !(lower.inclusive && upper.inclusive));
}

bool contradict(const Comparison& one, const Comparison& other) {
  const auto* bound = std::get_if<Bound>(&one);
  if (bound == nullptr) return false;
  const auto* upper = std::get_if<Bound>(&other);
  return upper == nullptr ? needs_a_string(other) : leave_no_number(*bound, *upper);
}

void refuse_contradictions(RuleReader& reader, json::Value entry, const Condition& condition) {
  for (const Comparison& one : condition.comparisons) {
    if (std::ranges::any_of(condition.comparisons, [&](const Comparison& other) { return contradict(one, other); })) {
      reader.fault(entry, "no value passes all of these tests, so the entry can never match");
      return;
    }
  }
}

bool lists_null(const Comparison& test) {
  const auto* list = std::get_if<OneOf>(&test);
  return list != nullptr && std::ranges::any_of(list->values.root().elements(), &json::Value::is_null);
}

}  // namespace

Condition read_condition(RuleReader& reader, json::Value entry) {
  static const std::vector<std::string_view> keys = entry_keys();
  const std::size_t earlier_faults = reader.faults().size();
  Condition condition;
  if (!reader.object(entry, keys)) return condition;
  const bool has_unknown_key = reader.faults().size() > earlier_faults;
  read_subject(reader, entry, condition);
  condition.exists = reader.flag(entry["exists"]);
  condition.negated = reader.flag(entry["not"]).value_or(false);
  condition.if_missing = reader.flag(entry["if_missing"]);
  const bool ignore_case = reader.flag(entry["ignore_case"]).value_or(false);

  for (const TestKind& kind : test_kinds) {
    const json::Value value = entry[kind.key];
    if (!value) continue;
    condition.comparisons.push_back(kind.read({reader, kind.key, value, ignore_case}));
    if (condition.target && !(condition.target == Target::Kind::path ? kind.fits_paths : kind.fits_urls)) {
      reader.fault(value, json::quote(kind.key) + " can never match a " + std::string(entry["target"].string()));
    }
  }
  condition.null_is_a_value = std::ranges::any_of(condition.comparisons, lists_null);

  if (entry["exists"]) {
    if (!condition.comparisons.empty()) reader.fault(entry, R"("exists" needs an entry of its own)");
  } else if (condition.comparisons.empty() && !has_unknown_key) {
    reader.fault(entry, R"(a test is required, such as "equals", "in", "glob" or "exists")");
  } else if (condition.negated && !entry["if_missing"]) {
    reader.fault(entry, R"(an entry with "not" must state "if_missing": whether it holds when the value is left out)");
  }
  if (reader.faults().size() == earlier_faults) refuse_contradictions(reader, entry, condition);
  return condition;
}

}  // namespace mcpgate::policy
