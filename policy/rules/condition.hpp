#pragma once

#include <optional>
#include <span>
#include <vector>

#include "policy/rules/argument_pointer.hpp"
#include "policy/rules/comparison.hpp"
#include "policy/rules/time_window.hpp"

namespace mcpgate::policy {

// One entry of a rule's `when`. It is about `any`, `time`, a `target` or else an `arg`.
struct Condition {
  std::vector<Condition> any;
  std::optional<TimeWindow> time;
  std::optional<Target::Kind> target;
  ArgumentPointer arg;
  std::optional<bool> exists;  // set: there are no comparisons
  std::vector<Comparison> comparisons;
  bool negated = false;
  std::optional<bool> if_missing;
  bool null_is_a_value = false;  // `equals` or `in` lists it
  bool named_only = false;       // of paths, what a call sweeps up or only mentions does not count

  [[nodiscard]] bool tests_argument() const { return any.empty() && !time && !target; }
  // Doubt about a value fails a rule that `allows`, and matches any other. `unknown`: the target may be in a part of
  // the call that could not be parsed, or among the files that it sweeps up.
  [[nodiscard]] Truth holds(Subject& subject, bool allows) const;
};

Truth all_hold(std::span<const Condition> conditions, Subject& subject, bool allows);

}  // namespace mcpgate::policy
