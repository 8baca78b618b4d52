#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "mcp/characters.hpp"

namespace mcpgate::policy::secrets {

// A set of bytes.
class Alphabet {
 public:
  constexpr explicit Alphabet(std::string_view members) { add(members); }
  [[nodiscard]] constexpr Alphabet with(std::string_view members) const {
    Alphabet wider = *this;
    wider.add(members);
    return wider;
  }
  [[nodiscard]] constexpr Alphabet complement() const {
    Alphabet rest = *this;
    for (bool& member : rest.members_) member = !member;
    return rest;
  }

  constexpr bool operator()(char c) const { return members_[static_cast<std::uint8_t>(c)]; }
  // The longest start of `text` that is made of these bytes.
  [[nodiscard]] constexpr std::string_view run(std::string_view text) const {
    std::size_t size = 0;
    while (size < text.size() && (*this)(text[size])) ++size;
    return text.substr(0, size);
  }
  [[nodiscard]] constexpr bool covers(std::string_view text) const { return run(text).size() == text.size(); }
  [[nodiscard]] bool occurs_in(std::string_view text) const {
    return std::ranges::any_of(text, [this](char c) { return (*this)(c); });
  }
  // Whether `size` of these bytes stand in a row anywhere.
  [[nodiscard]] constexpr bool has_run(std::string_view text, std::size_t size) const {
    std::size_t streak = 0;
    for (const char c : text) {
      streak = (*this)(c) ? streak + 1 : 0;
      if (streak == size) return true;
    }
    return false;
  }

 private:
  constexpr void add(std::string_view members) {
    for (const char c : members) members_[static_cast<std::uint8_t>(c)] = true;
  }
  std::array<bool, 256> members_{};
};

inline constexpr Alphabet digits{"0123456789"};
inline constexpr Alphabet capitals{"ABCDEFGHIJKLMNOPQRSTUVWXYZ"};
inline constexpr Alphabet small_letters{"abcdefghijklmnopqrstuvwxyz"};
inline constexpr Alphabet letters = capitals.with("abcdefghijklmnopqrstuvwxyz");
inline constexpr Alphabet alphanumerics = letters.with("0123456789");
inline constexpr Alphabet hex_digits = digits.with("abcdefABCDEF");
inline constexpr Alphabet identifier = alphanumerics.with("_");
inline constexpr Alphabet base64 = alphanumerics.with("+/=");
inline constexpr Alphabet base64url = alphanumerics.with("-_");
inline constexpr Alphabet dotted = base64url.with(".");
inline constexpr Alphabet blanks{" \t"};

using mcp::lower;

inline bool same_word(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](char one, char other) { return lower(one) == lower(other); });
}

inline bool starts_with_word(std::string_view text, std::string_view word) {
  return same_word(text.substr(0, word.size()), word);
}

inline bool ends_with_word(std::string_view text, std::string_view word) {
  return text.size() >= word.size() && same_word(text.substr(text.size() - word.size()), word);
}

// An escape such as \n, \u0022, %20 or a terminal colour ends a word although it ends in a letter or digit.
inline bool starts_a_word(std::string_view text, std::size_t at) {
  const auto back = [&](std::size_t distance) { return at >= distance ? text[at - distance] : ' '; };
  return !alphanumerics(back(1)) || back(2) == '\\' || back(3) == '%' || back(6) == '\\' ||
         (back(1) == 'm' && digits(back(2)));
}

// Where a secret lies in a text. Empty if there is none.
struct Span {
  std::size_t offset = 0;
  std::size_t size = 0;
};

inline Span span_of(std::string_view part, std::string_view text) {
  return {static_cast<std::size_t>(part.data() - text.data()), part.size()};
}

}  // namespace mcpgate::policy::secrets
