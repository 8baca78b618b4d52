#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace mcpgate::mcp {

// The most work that RE2 may spend on a search, which cannot be stopped once it has begun.
//
// RE2 is fast while the states of its automaton fit its cache. Each place in a pattern that takes one of several
// characters can double their number: `[ab]*a[ab]{40}c` has 2^40. With many such places, a text can be made to cost
// a step for each place and byte.
class RegexCost {
 public:
  RegexCost() = default;
  // In the syntax of RE2 or of JavaScript.
  explicit RegexCost(std::string_view source);

  [[nodiscard]] std::int64_t places() const { return places_; }
  [[nodiscard]] bool always_fast() const { return places_ <= most_fast_places; }
  [[nodiscard]] static std::int64_t usual_steps(std::size_t bytes) { return 8 + static_cast<std::int64_t>(bytes / 4); }
  [[nodiscard]] std::int64_t most_steps(std::size_t bytes) const {
    return usual_steps(bytes) + (always_fast() ? 0 : places_ * static_cast<std::int64_t>(bytes));
  }

 private:
  static constexpr std::int64_t most_fast_places = 12;
  std::int64_t places_ = 0;
};

}  // namespace mcpgate::mcp
