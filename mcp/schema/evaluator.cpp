#include "mcp/schema/evaluator.hpp"

#include <algorithm>

#include "mcp/characters.hpp"
#include "mcp/json/number.hpp"

namespace mcpgate::schema {
namespace {

constexpr std::size_t max_depth = 1500;
constexpr std::size_t max_results = 500'000;

bool has_type(Types types, json::Value value) {
  return (types & type_bit(value.kind())) != 0 ||
         ((types & integer_type) != 0 && value.is_number() && json::is_whole(value.raw()));
}

}  // namespace

Evaluator::Evaluator(const Program& program, json::Value instance, mcp::WorkBudget& budget, Findings* findings)
    : program_(program),
      instance_(instance),
      mode_{findings},
      budget_(budget),
      remember_below_(program.anchors.empty() ? budget.left() - 10'000 - (4 * std::ssize(instance.raw())) : 0) {}

Verdict Evaluator::run() {
  const bool valid = evaluate(program_.nodes.front(), instance_);
  if (budget_.exhausted()) give_up(instance_);
  if (limit_.at) return Verdict::unknown;
  return valid ? Verdict::valid : Verdict::invalid;
}

bool Evaluator::fail(Problem problem, const Node& node, json::Value at, std::string_view name, std::size_t index) {
  if (mode_.findings != nullptr && !budget_.exhausted() && mode_.findings->size() < max_findings) {
    mode_.findings->push_back({.problem = problem, .schema = &node, .at = at, .name = name, .index = index});
  }
  return false;
}

bool Evaluator::give_up(json::Value at) {
  if (!limit_.at) limit_.at = at;
  budget_.exhaust();
  return false;
}

bool Evaluator::evaluate(const Node& node, json::Value value, Seen* seen) {
  if (value.is_number()) budget_.charge(std::ssize(value.raw()) / 4);
  if (!budget_.charge(1) || depth_ >= max_depth) return give_up(value);
  if (!has_type(node.types, value)) return fail(Problem::mismatch, node, value);
  const Scope scope{node.anchors, scope_};
  if (node.anchors != nullptr && (scope_ == nullptr || scope_->anchors != node.anchors)) scope_ = &scope;
  ++depth_;
  const Node* rest = value.is_object() ? node.unevaluated_properties : nullptr;
  if (value.is_array()) rest = node.unevaluated_items;
  bool valid = false;
  if (rest != nullptr) {
    valid = apply_unevaluated(node, *rest, value, seen);
  } else if (budget_.left() < remember_below_ && node.shared && seen == nullptr && mode_.findings == nullptr) {
    valid = remembered(node, value);
  } else {
    valid = apply(node, value, seen);
  }
  --depth_;
  scope_ = scope.outer;
  return valid;
}

bool Evaluator::evaluate_in(Mode mode, const Node& node, json::Value value, Seen* seen) {
  const Mode outer = std::exchange(mode_, mode);
  const bool valid = evaluate(node, value, seen);
  mode_ = outer;
  return valid;
}

bool Evaluator::remembered(const Node& node, json::Value value) {
  const std::tuple key(&node, value.node(), mode_.defaults_count);
  budget_.charge(4);
  if (const auto known = results_.find(key); known != results_.end()) return known->second;
  const std::int64_t before = budget_.left();
  const bool valid = apply(node, value, nullptr);
  if (before - budget_.left() > 32 && results_.size() < max_results) results_.emplace(key, valid);
  return valid;
}

bool Evaluator::apply(const Node& node, json::Value value, Seen* seen) {
  for (const Choices& choices : node.choices) {
    if (!check_choices(choices, value)) return fail(Problem::mismatch, node, value);
  }
  bool valid = true;
  if (value.is_string()) {
    valid = check_string(node, value);
  } else if (value.is_number()) {
    valid = check_number(node, value);
  } else if (value.is_object() && node.object) {
    valid = check_object(node, value, seen);
  } else if (value.is_array() && node.array) {
    valid = check_array(node, value, seen);
  }
  return node.logic && keep_going(valid, valid) ? check_logic(node, value, seen) && valid : valid;
}

bool Evaluator::apply_unevaluated(const Node& node, const Node& rest, json::Value value, Seen* seen) {
  Seen own(value.size());
  budget_.charge(std::ssize(own));
  if (!apply(node, value, &own)) return false;
  bool valid = true;
  std::size_t index = 0;
  for (const json::Member member : value.members()) {
    if (!own[index++] && !keep_going(check_extra_member(node, rest, value, member), valid)) return false;
  }
  for (const json::Value element : value.elements()) {
    if (!own[index++] && !keep_going(evaluate(rest, element), valid)) return false;
  }
  if (seen != nullptr) seen->assign(value.size(), true);
  return valid;
}

bool Evaluator::check_choices(const Choices& choices, json::Value value) {
  const auto same = [&](json::Value choice) {
    if (choice.kind() != value.kind() || choice.size() != value.size()) return false;
    // A number of any length may equal a short one, so both sides are read whole.
    if (!value.is_string()) budget_.charge((std::ssize(choice.raw()) + std::ssize(value.raw())) / 4);
    return json::equal(choice, value);
  };
  if (choices.by_hash.empty()) {
    budget_.charge(std::ssize(choices.values) / 4);
    return std::ranges::any_of(choices.values, same);
  }
  budget_.charge(std::ssize(value.raw()) / 8);
  const auto [begin, end] = choices.by_hash.equal_range(json::hash(value));
  return std::any_of(begin, end, [&](const auto& entry) { return same(entry.second); });
}

bool Evaluator::check_number(const Node& node, json::Value value) {
  budget_.charge(std::ssize(node.multiple_of) / 8);
  for (std::size_t index = 0; index < node.bounds.size(); ++index) {
    const Bound& bound = node.bounds[index];
    budget_.charge(std::ssize(bound.number) / 8);
    const auto order = json::compare_numbers(value.raw(), bound.number);
    if (order == 0 ? bound.exclusive : (order > 0) == bound.upper) return fail(Problem::bound, node, value, {}, index);
  }
  return node.multiple_of.empty() || json::is_multiple(value.raw(), node.multiple_of).value_or(false) ||
         fail(Problem::multiple, node, value);
}

bool Evaluator::check_string(const Node& node, json::Value value) {
  const std::string_view text = value.string();
  // A character takes one to four bytes, which mostly settles it without counting.
  if (text.size() > node.length.max || (text.size() + 3) / 4 < node.length.min) {
    budget_.charge(std::ssize(text) / 16);
    if (!node.length.holds(mcp::count_characters(text))) return fail(Problem::length, node, value);
  }
  return node.pattern == nullptr || search(*node.pattern, value) || fail(Problem::pattern, node, value);
}

bool Evaluator::search(const Pattern& pattern, json::Value text) {
  const std::optional<bool> found = pattern.search(text.string(), budget_);
  return found ? *found : give_up(text);
}

}  // namespace mcpgate::schema
