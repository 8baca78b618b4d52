#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Counting, cutting and lowering UTF-8.
namespace mcpgate::mcp {

// Only ASCII letters change.
constexpr char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = lower(letter);
  return lowered;
}

constexpr bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

constexpr std::size_t count_characters(std::string_view text) { return std::ranges::count_if(text, starts_character); }

// At most `limit` bytes, ending between characters.
constexpr std::string_view cut_text(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && !starts_character(text[limit])) --limit;
  return text.substr(0, limit);
}

// The same, followed by `mark` if anything was cut.
inline std::string cut_and_mark(std::string_view text, std::size_t limit, std::string_view mark = "…") {
  return std::string(cut_text(text, limit)).append(text.size() > limit ? mark : "");
}

}  // namespace mcpgate::mcp
