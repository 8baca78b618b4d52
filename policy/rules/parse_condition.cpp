#include <array>

#include "mcp/json/number.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"
#include "mcp/schema/validator.hpp"
#include "mcp/spelling.hpp"
#include "policy/auto/path.hpp"
#include "policy/auto/path_zone.hpp"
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
  bool of_paths;  // the entry has "target": "path"
};

// The path in the form in which calls' paths are tested, if the text is one. Under "target": "path" it must be.
std::optional<std::string> tested_path(const Operand& operand, json::Value place, std::string_view text) {
  const bool is_glob = operand.key == "glob";
  const std::string path = with_tilde(text);
  const bool floats = is_glob && (path.starts_with("**/") || (operand.of_paths && path.find_first_of("*{") == 0));
  if (!floats && !path.starts_with('/') && !path_under(path, "~")) {
    if (operand.of_paths)
      operand.reader.fault(
          place, std::string(R"(paths are tested whole, so this can never match; begin it with "/" or "~/")") +
                     (is_glob ? R"(, or with "**/" for any folder)" : ""));
    return {};
  }
  if (operand.of_paths && is_glob && path.size() > 1 && path.ends_with('/')) {
    operand.reader.fault(place, R"(no path ends in "/", so this can never match; add "**" for all below the folder)");
  }
  return collapse_path(path);
}

Comparison read_one_of(const Operand& operand) {
  const auto& [reader, key, value, ignore_case, of_paths] = operand;
  const bool is_list = key == "in";
  if (is_list && !value.is_array()) reader.fault(value, "expected a list");
  if (is_list && value.is_array() && value.size() == 0) reader.fault(value, "an empty list can never match");
  OneOf list{json::Document::trusted(is_list ? json::canonical(value) : '[' + json::canonical(value) + ']')};
  std::vector<json::Value> listed(value.elements().begin(), value.elements().end());
  if (!is_list) listed = {value};
  for (const json::Value one : listed) {
    if (!one.is_string()) continue;
    const std::string text = reader.unexpanded(one);
    reader.add_pattern(list.strings, one, TextPattern::literal(text, ignore_case));
    if (const auto path = tested_path(operand, one, text))
      reader.add_pattern(list.paths, one, TextPattern::literal(*path, ignore_case));
  }
  return list;
}

Comparison read_text(const Operand& operand) {
  const auto& [reader, key, value, ignore_case, of_paths] = operand;
  const auto compile = key == "glob" ? TextPattern::glob : TextPattern::regex;
  MatchesText text;
  if (!value.is_string() && !value.is_array()) {
    reader.fault(value, "expected a string or a list of strings");
    return text;
  }
  for (const json::Value source : value.is_string() ? std::vector{value} : reader.strings(value)) {
    const std::string written = reader.unexpanded(source);
    const TextPattern::Result pattern = compile(written, ignore_case);
    reader.add_pattern(text.patterns, source, pattern);
    if (!pattern) continue;
    if (key == "glob") {
      if (const auto path = tested_path(operand, source, written))
        reader.add_pattern(text.paths, source, compile(*path, ignore_case));
    } else if (of_paths) {
      if (written.starts_with("~/") || written.starts_with("^~"))
        reader.fault(source, R"(an expression sees the path without "~"; use "glob" or "path_under")");
      text.paths.push_back(*pattern);
    }
  }
  return text;
}

Comparison read_bound(const Operand& operand) {
  const auto& [reader, key, value, ignore_case, of_paths] = operand;
  if (!value.is_number()) reader.fault(value, "expected a number");
  return Bound{std::string(value.raw()), key.starts_with('g'), key.ends_with('e')};
}

Comparison read_folders(const Operand& operand) {
  PathUnder under;
  for (const json::Value folder : operand.reader.strings(operand.value)) {
    const std::string written = with_tilde(operand.reader.unexpanded(folder));
    const NamedPath named = NamedPath::of(written, {}, {});
    const std::string& path = written.starts_with('~') ? named.in_home : named.absolute;
    if (path.empty()) {
      operand.reader.fault(folder, R"(expected an absolute path, or one that begins with "~/")");
    } else if (path.contains('*')) {
      operand.reader.fault(folder, R"("path_under" takes folders, not patterns; use "glob" for those)");
    } else {
      operand.reader.add_pattern(under.paths, folder, TextPattern::folder(path, operand.ignore_case));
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
    if (const auto pattern = host_pattern(operand.reader.unexpanded(host))) {
      operand.reader.add_pattern(list.hosts, host, TextPattern::glob(*pattern));
    } else {
      operand.reader.fault(host, R"(expected a host in ASCII, such as "*.example.com", with no scheme, port or path)");
    }
  }
  return list;
}

Comparison read_list_name(const Operand& operand) {
  const auto& [reader, key, value, ignore_case, of_paths] = operand;
  if (!reader.as(json::Kind::string, value)) return InList{};
  const auto found = reader.lists.find(value.string());
  if (found == reader.lists.end()) {
    std::vector<std::string_view> names;
    for (const auto& [name, list] : reader.lists) names.push_back(name);
    reader.fault(value, "\"lists\" has no list " + json::quote(value.string()) +
                            (names.empty() ? "" : mcp::spelling_hint(value.string(), names)));
    return InList{};
  }
  if (found->second && of_paths && !found->second->first_relative_path().empty()) {
    reader.fault(value, "paths are tested whole, so the list's entry " +
                            json::quote(found->second->first_relative_path()) +
                            R"( can never match; begin it with "/", "~/" or "**/")");
  }
  return InList{found->second ? found->second : std::make_shared<const ValueList>(), ignore_case};
}

Comparison read_schema(const Operand& operand) {
  const auto& [reader, key, value, ignore_case, of_paths] = operand;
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

constexpr std::array<TestKind, 13> test_kinds = {{
    {"equals", read_one_of, true, true},
    {"in", read_one_of, true, true},
    {"in_list", read_list_name, true, true},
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
  std::vector<std::string_view> keys = {"arg",        "target",     "exists", "not", "ignore_case",
                                        "if_missing", "named_only", "any",    "time"};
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
  condition.arg = read_pointer(reader, arg);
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

// `any` and `time`, which stand in an entry of their own.
Condition read_compound(RuleReader& reader, json::Value entry) {
  const std::string_view own_key = entry["any"] ? "any" : "time";
  for (const json::Member member : entry.members()) {
    if (member.key != own_key && member.key != "not" && member.key != "if_missing")
      reader.fault(member.key_value(), json::quote(own_key) + R"( needs an entry of its own, with at most "not")");
  }
  Condition condition{.negated = reader.flag(entry["not"], false)};
  if (entry["if_missing"] && entry["any"]) reader.fault(entry["if_missing"], R"(state this in each entry of "any")");
  if (entry["time"]) condition.time = TimeWindow::read(reader, entry["time"]);
  if (entry["any"].is_array() && entry["any"].size() == 0) reader.fault(entry["any"], "an empty list can never match");
  for (const json::Value choice : reader.elements(entry["any"]))
    condition.any.push_back(read_condition(reader, choice));
  return condition;
}

}  // namespace

ArgumentPointer read_pointer(RuleReader& reader, json::Value value) {
  const std::string text = reader.text(value);
  const auto pointer = ArgumentPointer::parse(text);
  if (!pointer) {
    reader.fault(
        value, "expected a JSON Pointer" + (text.starts_with('/') ? R"(, in which "~" is written "~0")"
                                                                  : "; did you mean " + json::quote('/' + text) + '?'));
    return {};
  }
  for (const ArgumentPointer::Token& token : pointer->tokens()) {
    if (token.text != "*" && token.text.contains('*'))
      reader.fault(value, R"("*" must be a whole step, as in "/files/*/path")");
  }
  return *pointer;
}

Condition read_condition(RuleReader& reader, json::Value entry) {
  static const std::vector<std::string_view> keys = entry_keys();
  if (entry["any"] || entry["time"]) return read_compound(reader, entry);
  const std::size_t earlier_faults = reader.faults().size();
  Condition condition;
  if (!reader.object(entry, keys)) return condition;
  const bool has_unknown_key = reader.faults().size() > earlier_faults;
  read_subject(reader, entry, condition);
  condition.exists = reader.flag(entry["exists"]);
  condition.negated = reader.flag(entry["not"]).value_or(false);
  condition.if_missing = reader.flag(entry["if_missing"]);
  condition.named_only = reader.flag(entry["named_only"], false);
  if (condition.named_only && condition.target != Target::Kind::path)
    reader.fault(entry["named_only"], R"(this is only for "target": "path")");
  const bool ignore_case = reader.flag(entry["ignore_case"]).value_or(false);

  for (const TestKind& kind : test_kinds) {
    const json::Value value = entry[kind.key];
    if (!value) continue;
    condition.comparisons.push_back(
        kind.read({reader, kind.key, value, ignore_case, condition.target == Target::Kind::path}));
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
