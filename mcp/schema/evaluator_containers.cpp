#include <algorithm>
#include <array>
#include <span>

#include "mcp/json/number.hpp"
#include "mcp/schema/evaluator.hpp"

namespace mcpgate::schema {

bool Evaluator::check_array(const Node& node, json::Value value, Seen* seen) {
  const ArrayRules& rules = *node.array;
  bool valid = true;
  if (!keep_going(rules.size.holds(value.size()) || fail(Problem::item_count, node, value), valid)) return false;
  std::size_t index = 0;
  for (const json::Value element : value.elements()) {
    const Node* const schema = index < rules.prefix.size() ? rules.prefix[index] : rules.rest;
    if (schema == nullptr) break;
    if (!keep_going(evaluate(*schema, element), valid)) return false;
    if (seen != nullptr) (*seen)[index] = true;
    ++index;
  }
  if (rules.contains != nullptr && !keep_going(check_contains(node, value, seen), valid)) return false;
  return (!rules.unique || check_unique(node, value)) && valid;
}

bool Evaluator::check_contains(const Node& node, json::Value value, Seen* seen) {
  const ArrayRules& rules = *node.array;
  std::size_t index = 0;
  std::size_t count = 0;
  for (const json::Value element : value.elements()) {
    if (budget_.exhausted()) return false;
    if (evaluate_in({.defaults_count = false}, *rules.contains, element)) {
      ++count;
      if (seen != nullptr && rules.contains_evaluates) (*seen)[index] = true;
    }
    ++index;
  }
  return rules.contains_count.holds(count) || fail(Problem::contains, node, value);
}

bool Evaluator::check_unique(const Node& node, json::Value value) {
  using Entry = std::pair<std::size_t, const json::Node*>;
  std::array<Entry, 16> few;
  std::vector<Entry> many(value.size() > few.size() ? value.size() : 0);
  const std::span<Entry> entries(many.empty() ? few.data() : many.data(), value.size());
  std::ranges::transform(value.elements(), entries.begin(),
                         [](json::Value element) { return Entry(json::hash(element), element.node()); });
  std::ranges::sort(entries);
  budget_.charge(std::ssize(entries) + (std::ssize(value.raw()) / 32));
  for (std::size_t later = 1; later < entries.size(); ++later) {
    const json::Value element(entries[later].second);
    for (std::size_t earlier = later; earlier > 0 && entries[earlier - 1].first == entries[later].first; --earlier) {
      if (json::equal(json::Value(entries[earlier - 1].second), element))
        return fail(Problem::duplicate, node, element);
      budget_.charge(1 + (std::ssize(element.raw()) / 8));
      if (budget_.exhausted()) return give_up(value);
    }
  }
  return true;
}

bool Evaluator::check_object(const Node& node, json::Value value, Seen* seen) {
  const ObjectRules& rules = *node.object;
  bool valid = true;
  if (!keep_going(rules.size.holds(value.size()) || fail(Problem::member_count, node, value), valid)) return false;
  std::size_t index = 0;
  std::size_t absent = rules.required_count - (mode_.defaults_count ? rules.defaulted_count : 0);
  bool has_dependents = false;
  for (const json::Member member : value.members()) {
    budget_.charge(1 + (std::ssize(member.key) / 64));
    const Property* const property = rules.find(member.key);
    bool covered = false;
    if (!keep_going(check_member(node, value, member, property, covered), valid)) return false;
    if (covered && seen != nullptr) (*seen)[index] = true;
    ++index;
    if (property == nullptr) continue;
    if (property->required && !(mode_.defaults_count && property->has_default)) --absent;
    has_dependents = has_dependents || !property->companions.empty() || !property->dependent_schemas.empty();
  }
  if (absent != 0 && mode_.findings == nullptr) return false;
  return ((absent == 0 && !has_dependents) || check_presence(node, value, seen)) && valid;
}

bool Evaluator::check_member(const Node& node, json::Value object, json::Member member, const Property* property,
                             bool& covered) {
  const ObjectRules& rules = *node.object;
  if (rules.names != nullptr && !evaluate_in({}, *rules.names, member.key_value())) {
    return fail(Problem::bad_name, *rules.names, object, member.key);
  }
  covered = property != nullptr && property->schema != nullptr;
  if (covered && !evaluate(*property->schema, member.value)) return false;
  for (const auto& [pattern, schema] : rules.patterns) {
    if (!search(*pattern, member.key_value())) continue;
    covered = true;
    if (!evaluate(*schema, member.value)) return false;
  }
  if (covered || rules.additional == nullptr) return !budget_.exhausted();
  covered = true;
  return check_extra_member(node, *rules.additional, object, member);
}

bool Evaluator::check_extra_member(const Node& node, const Node& rest, json::Value object, json::Member member) {
  return rest.types == 0 ? fail(Problem::unknown_member, node, object, member.key) : evaluate(rest, member.value);
}

bool Evaluator::check_presence(const Node& node, json::Value value, Seen* seen) {
  const ObjectRules& rules = *node.object;
  std::vector<bool> present(rules.properties.size());
  budget_.charge(std::ssize(present));
  for (const json::Member member : value.members()) {
    if (const Property* const property = rules.find(member.key)) present[property - rules.properties.data()] = true;
  }
  bool valid = true;
  for (std::size_t index = 0; index < present.size(); ++index) {
    const Property& property = rules.properties[index];
    if (!present[index]) {
      const bool needed = property.required && !(mode_.defaults_count && property.has_default);
      if (needed) valid = fail(Problem::missing, node, value, property.name);
      continue;
    }
    budget_.charge(std::ssize(property.companions));
    for (const std::string_view companion : property.companions) {
      if (!present[rules.positions.at(companion)])
        valid = fail(Problem::missing_companion, node, value, companion, index);
    }
    for (const Node* schema : property.dependent_schemas) valid = evaluate(*schema, value, seen) && valid;
  }
  return valid;
}

}  // namespace mcpgate::schema
