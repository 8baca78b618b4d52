#include "fuzz/targets/common.hpp"
#include "mcp/json/pointer.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/param_headers.hpp"
#include "mcp/schema/pattern.hpp"
#include "mcp/schema/validator.hpp"

// An input is [SCHEMA, INSTANCE…], or else a pattern, a line break and a text.
namespace mcpgate::fuzz {
namespace {

using schema::Validator;
using schema::Verdict;

void check_pattern(std::string_view input) {
  const std::size_t end = std::min(input.find('\n'), input.size());
  const json::Document source = reread(json::quote(input.substr(0, end)));
  const json::Document text = reread(json::quote(input.substr(std::min(end + 1, input.size()))));
  const auto search = [&](const std::expected<schema::Pattern, std::string>& pattern) {
    auto budget = mcp::WorkBudget::of_steps(20'000);
    return pattern ? pattern->search(text.root().string(), budget) : std::nullopt;
  };
  const auto found = search(schema::Pattern::compile(source.root().string()));
  if (!found) return;
  // An empty lookahead changes nothing but the engine.
  const auto by_backtracking = search(schema::Pattern::compile("(?=)(?:" + std::string(source.root().string()) + ")"));
  require(by_backtracking.value_or(*found) == *found, "RE2 and PCRE2 agree");
}

void check_faults(const Validator& validator, json::Value instance) {
  const std::vector<schema::Violation> faults = validator.validate(instance);
  require(faults.empty() == (validator.check(instance) == Verdict::valid),
          "there are faults exactly when an instance is refused");
  for (const schema::Violation& fault : faults) {
    require(json::parse_pointer(fault.pointer) && !fault.message.empty(), "a fault has a place and a cause");
    require(!schema::describe({&fault, 1}).contains('\n'), "a fault is one line");
  }
}

void check_against_variants(json::Value schema, const Validator& validator, json::Value instance) {
  const Verdict verdict = validator.check(instance);
  const auto gives = [&](const std::string& variant, Verdict expected) {
    const auto other = Validator::compile(reread(variant).root());
    const Verdict got = other ? (*other)->check(reread(json::canonical(instance)).root()) : Verdict::unknown;
    return got == expected || got == Verdict::unknown;
  };
  if (verdict == Verdict::unknown) return;
  const std::string canonical = json::canonical(schema);
  require(gives(canonical, verdict), "key order, spacing and escapes do not matter");
  // References and dialects depend on where a schema stands.
  if (canonical.contains("\"$")) return;
  require(gives(R"({"not":)" + canonical + "}", verdict == Verdict::valid ? Verdict::invalid : Verdict::valid),
          "`not` gives the opposite");
}

void check_headers(json::Value schema, json::Value arguments) {
  for (const mcp::ParamHeader& header : mcp::param_headers(schema).value_or(std::vector<mcp::ParamHeader>())) {
    const auto value = mcp::param_value(header, arguments);
    const auto encoded = value.transform(mcp::encode_header_value);
    require(mcp::param_matches(header, arguments, encoded), "a mirrored argument matches its header");
  }
}

}  // namespace

void check_schema(std::string_view input) {
  const auto document = json::Document::parse(std::string(input));
  if (!document) return check_pattern(input);
  if (!document->root().is_array() || document->root().size() < 2) return;
  const auto elements = document->root().elements();
  const json::Value schema = *elements.begin();
  const auto plain = Validator::compile(schema);
  if (!plain) return require(!plain.error().empty(), "a refusal says why");
  const auto for_tools = Validator::compile(schema, {.tool_arguments = true});
  for (auto instance = std::next(elements.begin()); instance != elements.end(); ++instance) {
    check_faults(**plain, *instance);
    if (for_tools) check_faults(**for_tools, *instance);
    check_against_variants(schema, **plain, *instance);
    check_headers(schema, *instance);
  }
}

}  // namespace mcpgate::fuzz
