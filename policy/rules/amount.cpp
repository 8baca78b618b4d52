#include "policy/rules/amount.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace mcpgate::policy {
namespace {

constexpr long farthest_exponent = 1'000'000'000;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// `text` follows the "e".
std::optional<long> exponent_in(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (!is_digits(text)) return {};
  long exponent = farthest_exponent;
  std::from_chars(text.begin(), text.end(), exponent);
  return std::min(exponent, farthest_exponent) * (negative ? -1 : 1);
}

}  // namespace

std::optional<Amount> Amount::parse(std::string_view number) {
  const std::size_t mark = number.find_first_of("eE");
  const std::optional<long> exponent = mark == std::string_view::npos ? 0 : exponent_in(number.substr(mark + 1));
  const std::string_view digits = number.substr(0, mark);
  const std::string_view whole = digits.substr(0, digits.find('.'));
  if (!exponent || !is_digits(whole) || (whole != digits && !is_digits(digits.substr(whole.size() + 1)))) return {};

  // The digits that stand before the point once it is moved to count trillionths.
  long wanted = std::ssize(whole) + *exponent + decimals;
  Parts parts = 0;
  bool has_rest = false;
  for (const char digit : digits) {
    if (digit == '.') continue;
    if (wanted-- > 0) {
      parts = std::min((10 * parts) + static_cast<Parts>(digit - '0'), most + 1);
    } else {
      has_rest = has_rest || digit != '0';
    }
  }
  for (; wanted > 0 && parts != 0 && parts <= most; --wanted) parts *= 10;
  return Amount(std::min(parts + (has_rest ? 1 : 0), most + 1));
}

std::string Amount::text() const {
  std::string text = fmt::format("{}.{:0{}}", parts_ / unit, parts_ % unit, decimals);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace mcpgate::policy
