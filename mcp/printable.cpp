#include "mcp/printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "mcp/characters.hpp"
#include "mcp/json/string_scan.hpp"

namespace mcpgate::mcp {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

// Unicode's controls, format characters, default ignorables, and the blanks that pass for a space.
constexpr auto hidden = std::to_array<Range>(
    {{0x00, 0x1F},       {0x7F, 0xA0},       {0xAD, 0xAD},       {0x34F, 0x34F},    {0x61C, 0x61C},
     {0x115F, 0x1160},   {0x1680, 0x1680},   {0x17B4, 0x17B5},   {0x180B, 0x180F},  {0x2000, 0x200F},
     {0x2028, 0x202F},   {0x205F, 0x206F},   {0x2800, 0x2800},   {0x3000, 0x3000},  {0x3164, 0x3164},
     {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},   {0xFFA0, 0xFFA0},   {0xFFF0, 0xFFFB},  {0xFFFE, 0xFFFF},
     {0x13430, 0x1343F}, {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF}});

char32_t decode(std::string_view sequence) {
  char32_t code = static_cast<unsigned char>(sequence[0]);
  if (sequence.size() > 1) code &= 0x7FU >> sequence.size();
  for (const char byte : sequence.substr(1)) code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

std::string escaped(char32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  if (code <= 0xFFFF) return fmt::format("\\u{:04x}", static_cast<unsigned>(code));
  return escaped(0xD800 + ((code - 0x10000) >> 10U)) + escaped(0xDC00 + (code & 0x3FFU));
}

std::string escape_hidden(std::string_view text, bool keep_line_feeds) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t size = lead < 0x80 ? 1 : json::utf8_sequence_size(text.data(), text.data() + text.size());
    if (size == 0) {
      out += fmt::format("\\x{:02x}", lead);
    } else if ((lead >= ' ' && lead < 0x7F) || (keep_line_feeds && lead == '\n')) {
      out += text[0];
    } else {
      const char32_t code = decode(text.substr(0, size));
      const bool hide =
          std::ranges::any_of(hidden, [&](Range range) { return code >= range.first && code <= range.last; });
      out += hide ? escaped(code) : std::string(text.substr(0, size));
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return out;
}

}  // namespace

std::string printable(std::string_view text) { return escape_hidden(text, false); }

std::string printable_lines(std::string_view text) { return escape_hidden(text, true); }

std::string shortened(std::string_view text, std::size_t width) {
  if (mcp::count_characters(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t count = 0; !mcp::starts_character(text[end]) || ++count < width;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

}  // namespace mcpgate::mcp
