#pragma once

#include <cstdint>

namespace mcpgate::policy {

// Ordered, so that "and" is the least and "or" the greatest.
enum class Truth : std::uint8_t { no, unknown, yes };

constexpr Truth truth_of(bool value) { return value ? Truth::yes : Truth::no; }

constexpr Truth opposite(Truth truth) { return truth == Truth::unknown ? truth : truth_of(truth == Truth::no); }

}  // namespace mcpgate::policy
