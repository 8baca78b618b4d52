#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mcpgate::policy {

// A number that is not negative, in trillionths, so that sums of money are exact.
class Amount {
 public:
  constexpr Amount() = default;
  static constexpr Amount one() { return Amount(unit); }
  // From a JSON number. Further decimals round up, and anything over 10^24 becomes a little more than that. Nothing if
  // it is negative or no number.
  static std::optional<Amount> parse(std::string_view number);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_too_large() const { return parts_ > most; }

  Amount& operator+=(Amount other) {
    parts_ = parts_ + other.parts_ > 2 * most ? 2 * most : parts_ + other.parts_;
    return *this;
  }
  Amount& operator-=(Amount other) {
    parts_ -= other.parts_ < parts_ ? other.parts_ : parts_;
    return *this;
  }
  friend Amount operator+(Amount left, Amount right) { return left += right; }
  friend Amount operator-(Amount left, Amount right) { return left -= right; }
  auto operator<=>(const Amount&) const = default;

 private:
  using Parts = __uint128_t;
  static constexpr int decimals = 12;
  static constexpr Parts unit = 1'000'000'000'000;
  static constexpr Parts most = unit * unit * unit;  // sums stop at twice that, far below what `Parts` holds

  constexpr explicit Amount(Parts parts) : parts_(parts) {}
  Parts parts_ = 0;
};

}  // namespace mcpgate::policy
