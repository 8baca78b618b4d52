#include "mcp/schema/messages.hpp"

#include <algorithm>
#include <array>

#include "mcp/characters.hpp"
#include "mcp/json/pointer.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"

namespace mcpgate::schema {
namespace {

using Phrases = std::vector<std::string>;

constexpr std::size_t max_phrase_size = 200;
constexpr std::size_t max_list_size = 600;
constexpr std::size_t max_pointer_size = 1000;

// By bit of Types.
constexpr auto type_words =
    std::to_array<std::string_view>({"integer", "null", "boolean", "number", "string", "array", "object"});

std::string cut(std::string_view text) { return mcp::cut_and_mark(text, max_phrase_size, "..."); }

// The start of a secret is past recognising for a scanner, so a long name is left out whole.
std::string_view short_name(std::string_view name) { return name.size() <= max_phrase_size ? name : "..."; }

std::string listing(const Phrases& phrases, std::string_view conjunction) {
  std::string text;
  for (std::size_t index = 0; index < phrases.size(); ++index) {
    if (text.size() > max_list_size)
      return text + std::string(conjunction) + std::to_string(phrases.size() - index) + " more";
    if (index > 0) text += index + 1 < phrases.size() ? ", " : conjunction;
    text += phrases[index];
  }
  return text;
}

void add_once(Phrases& phrases, std::string phrase) {
  if (phrases.size() > max_list_size || std::ranges::find(phrases, phrase) == phrases.end())
    phrases.push_back(std::move(phrase));
}

// What a schema allows, in brief. `reach` bounds how many schemas are looked at.
void add_expected(const Node& node, Phrases& phrases, int& reach) {
  if (--reach < 0) return;
  if (!node.choices.empty()) {
    for (const json::Value value : node.choices.front().values) add_once(phrases, abridged(value));
  } else if (node.types != all_types) {
    for (const unsigned bit : {4U, 3U, 0U, 2U, 5U, 6U, 1U}) {
      if ((node.types & (1U << bit)) != 0) add_once(phrases, std::string(type_words[bit]));
    }
  } else if (const Logic* const logic = node.logic.get()) {
    if (!logic->all_of.empty()) add_expected(*logic->all_of.front(), phrases, reach);
    for (const Node* branch : logic->any_of.empty() ? logic->one_of : logic->any_of)
      add_expected(*branch, phrases, reach);
  }
}

std::string expected_of(const Nodes& nodes) {
  Phrases phrases;
  int reach = 500;
  for (const Node* node : nodes) add_expected(*node, phrases, reach);
  return listing(phrases, " or ");
}

std::string mismatch(const Finding& finding) {
  const Nodes nodes = finding.alternatives.empty() ? Nodes{finding.schema} : finding.alternatives;
  const std::string expected = expected_of(nodes);
  if (expected.empty()) return "no value is allowed here; leave it out";
  const auto same_kind = [&](json::Value choice) { return choice.kind() == finding.at.kind(); };
  const bool right_type = std::ranges::any_of(nodes, [&](const Node* node) {
    return !node->choices.empty() && std::ranges::any_of(node->choices.front().values, same_kind);
  });
  if (right_type) return "expected " + expected;
  return "expected " + expected + ", got " + std::string(type_words[static_cast<std::size_t>(finding.at.kind())]);
}

std::string amount(SizeRange range, std::string_view one, std::string_view many) {
  std::string text = "between " + std::to_string(range.min) + " and " + std::to_string(range.max);
  if (range.min == 0) text = "at most " + std::to_string(range.max);
  if (range.max == SIZE_MAX) text = "at least " + std::to_string(range.min);
  if (range.min == range.max) text = "exactly " + std::to_string(range.min);
  return "expected " + text + " " + std::string((range.max == SIZE_MAX ? range.min : range.max) == 1 ? one : many);
}

std::string bound(const Bound& limit) {
  constexpr auto words = std::to_array<std::string_view>({">= ", "> ", "<= ", "< "});
  return "expected a number " + std::string(words[(limit.upper ? 2 : 0) + (limit.exclusive ? 1 : 0)]) +
         cut(limit.number);
}

void add_declared(const Node& node, std::vector<std::string_view>& names, int& reach) {
  if (--reach < 0) return;
  if (node.object) {
    for (const Property& property : node.object->properties) {
      if (property.schema != nullptr && property.schema->types != 0) names.push_back(property.name);
    }
  }
  if (!node.logic) return;
  for (const Node* part : node.logic->all_of) add_declared(*part, names, reach);
}

std::string unknown_member(const Finding& finding) {
  std::vector<std::string_view> names;
  // Only unevaluatedProperties sees what allOf and $ref declare.
  int reach = finding.schema->unevaluated_properties != nullptr ? 64 : 1;
  add_declared(*finding.schema, names, reach);
  const std::string text = "unknown property";
  if (const std::string_view near = mcp::nearest_spelling(short_name(finding.name), names); !near.empty()) {
    return text + "; did you mean " + excerpt(near) + "?";
  }
  Phrases allowed;
  std::ranges::transform(names, std::back_inserter(allowed), excerpt);
  if (finding.schema->object) {
    for (const auto& entry : finding.schema->object->patterns)
      allowed.push_back("a name that matches " + excerpt(entry.first->source()));
  }
  return text + (allowed.empty() ? "; leave it out" : "; expected " + listing(allowed, " or "));
}

// What the other branches of a choice would need in place of a missing property.
std::string other_requirements(const Finding& finding) {
  Phrases sets;
  for (const Node* branch : finding.alternatives) {
    if (!branch->object || branch == finding.schema) continue;
    Phrases names;
    for (const Property& property : branch->object->properties) {
      if (property.required) names.push_back(excerpt(property.name));
    }
    if (!names.empty()) add_once(sets, listing(names, " and "));
  }
  return sets.empty() ? "" : "; other forms require " + listing(sets, " or ");
}

std::string missing(const Finding& finding) {
  const ObjectRules& rules = *finding.schema->object;
  std::string text = "required property " + excerpt(finding.name) + " is missing";
  if (finding.problem == Problem::missing_companion)
    text += ", since " + excerpt(rules.properties[finding.index].name) + " is given";
  const Node* const schema = rules.find(finding.name)->schema;
  if (const std::string expected = schema != nullptr ? expected_of({schema}) : ""; !expected.empty())
    text += "; expected " + expected;
  return text + other_requirements(finding);
}

std::string message_of(const Finding& finding) {
  const Node* const schema = finding.schema;
  switch (finding.problem) {
    case Problem::mismatch: return mismatch(finding);
    case Problem::bound: return bound(schema->bounds[finding.index]);
    case Problem::multiple: return "expected a multiple of " + cut(schema->multiple_of);
    case Problem::length: return amount(schema->length, "character", "characters");
    case Problem::pattern: return "expected a string that matches the pattern " + excerpt(schema->pattern->source());
    case Problem::item_count: return amount(schema->array->size, "item", "items");
    case Problem::duplicate: return "repeats an earlier item; expected unique items";
    case Problem::contains:
      return amount(schema->array->contains_count, "item", "items") + " matching " +
             abridged(schema->array->contains->source);
    case Problem::member_count: return amount(schema->object->size, "property", "properties");
    case Problem::missing:
    case Problem::missing_companion: return missing(finding);
    case Problem::unknown_member: return unknown_member(finding);
    case Problem::bad_name: return "expected a property name that matches " + abridged(schema->source);
    case Problem::miscased:
      return "differs only by case from the property " + excerpt(finding.other_name) + "; use that spelling";
    case Problem::negated: return "must not match " + abridged(schema->source);
    case Problem::no_alternative: return "does not match the schema";
    case Problem::several_alternatives:
      return "matches several of these, and must match exactly one: " + abridged(schema->source["oneOf"]);
    case Problem::limit: break;
  }
  return "could not be checked within the limits on work and depth; send a shorter or simpler value";
}

}  // namespace

std::string excerpt(std::string_view text) { return json::quote(cut(text)); }

std::string abridged(json::Value value) { return cut(json::canonical(value)); }

std::string pointer_to(json::Value root, json::Value target) {
  std::string pointer;
  for (const std::string& token : json::tokens_to(root, target)) {
    if (pointer.size() < max_pointer_size) json::append_pointer_token(pointer, short_name(token));
  }
  return pointer;
}

Violation put_into_words(const Finding& finding, json::Value instance) {
  Violation fault{pointer_to(instance, finding.at), message_of(finding)};
  if (finding.name.data() != nullptr) json::append_pointer_token(fault.pointer, short_name(finding.name));
  if (finding.branch != 0) {
    fault.message +=
        " (form " + std::to_string(finding.branch) + " of " + std::to_string(finding.branch_count) + " is the closest)";
  }
  return fault;
}

}  // namespace mcpgate::schema
