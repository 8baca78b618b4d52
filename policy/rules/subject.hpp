#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "mcp/work_budget.hpp"
#include "policy/decide.hpp"
#include "policy/rules/text_pattern.hpp"

namespace mcpgate::policy {

// Ordered, so that "and" is the least and "or" the greatest.
enum class Truth : std::uint8_t { no, unknown, yes };

constexpr Truth truth_of(bool value) { return value ? Truth::yes : Truth::no; }

// The call that rules, limits and `auto` look at. It is analysed only if one of them asks, and then once.
class Subject {
 public:
  Subject(const Policy& policy, const Call& call)
      : policy_(policy), call_(call), budget_(call.arguments.raw().size()) {}

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const SecretScanner& secrets() const;
  const Analysis& analysis();
  mcp::WorkBudget& budget() { return budget_; }

  // `unknown` if the budget does not cover the search.
  Truth any_matches(std::span<const TextPattern> patterns, std::string_view text);
  void begin_condition() { risked_steps_ = 0; }

 private:
  const Policy& policy_;
  const Call& call_;
  mcp::WorkBudget budget_;
  std::int64_t risked_steps_ = 0;  // the most that this condition's searches so far could have taken
  std::optional<Analysis> analysis_;
};

}  // namespace mcpgate::policy
