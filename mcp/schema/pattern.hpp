#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "mcp/work_budget.hpp"

namespace mcpgate::schema {

// A JavaScript regular expression. RE2 runs it in linear time where it can, and PCRE2 runs the rest on a budget.
class Pattern {
 public:
  static std::expected<Pattern, std::string> compile(std::string_view source);

  // Nothing if the budget runs out.
  [[nodiscard]] std::optional<bool> search(std::string_view text, mcp::WorkBudget& budget) const;
  [[nodiscard]] std::string_view source() const;
  // Roughly, the number of instructions.
  [[nodiscard]] std::int64_t size() const;

 private:
  struct Engine;
  std::shared_ptr<const Engine> engine_;
};

}  // namespace mcpgate::schema
