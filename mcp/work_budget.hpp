#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace mcpgate::mcp {

// The work that judging one call may take, shared by validation, rules and `auto`. It counts steps of about 10 ns
// rather than time, so that a call is judged alike on every machine and under any load.
class WorkBudget {
 public:
  // 4 KB of input gets 8 ms, which an event loop can spare, and no input gets over 3 s.
  explicit WorkBudget(std::size_t input_bytes)
      : left_(std::min(base_steps + (steps_per_byte * static_cast<std::int64_t>(input_bytes)), most_steps)) {}

  static WorkBudget of_steps(std::int64_t steps) {
    WorkBudget budget(0);
    budget.left_ = steps;
    return budget;
  }

  // False if the budget does not cover the work, which must then not be done.
  bool charge(std::int64_t steps) {
    left_ -= steps;
    return left_ >= 0;
  }
  // For a limit of another kind, such as depth.
  void exhaust() { left_ = -1; }

  [[nodiscard]] bool exhausted() const { return left_ < 0; }
  [[nodiscard]] std::int64_t left() const { return left_; }

 private:
  static constexpr std::int64_t base_steps = 300'000;
  static constexpr std::int64_t steps_per_byte = 128;
  static constexpr std::int64_t most_steps = 300'000'000;

  std::int64_t left_;
};

}  // namespace mcpgate::mcp
