#include "policy/rules/list_file.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <optional>

#include "mcp/json/document.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"
#include "mcp/spelling.hpp"
#include "policy/secrets/characters.hpp"

namespace mcpgate::policy {
namespace {

using Entries = std::vector<std::string>;

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t from_left = bytes.size();
  std::size_t to_left = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  const bool converted = iconv(converter, &from, &from_left, &to, &to_left) != static_cast<std::size_t>(-1);
  iconv_close(converter);
  text.resize(text.size() - to_left);
  return converted ? std::optional(std::move(text)) : std::nullopt;
}

std::expected<std::string, std::string> list_text(std::string_view bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    return std::unexpected("it is a workbook; save the sheet as CSV");
  const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  auto text = to_utf8(std::string(bytes), is_wide ? "UTF-16" : "UTF-8");
  // Excel's plain CSV is in the machine's code page. Western text has an accent here and there, and other scripts,
  // which this guess would turn into entries that never match, have runs of such bytes.
  const auto is_high = [](unsigned char byte, int /*unused*/) { return byte >= 0x80; };
  if (!text && !is_wide && std::search_n(bytes.begin(), bytes.end(), 3, 0, is_high) == bytes.end())
    text = to_utf8(std::string(bytes), "WINDOWS-1252");
  if (!text || text->contains('\0'))
    return std::unexpected(R"(it is neither UTF-8 nor UTF-16; save it as "UTF-8" or "CSV UTF-8")");
  return *std::move(text);
}

std::string_view without_unseen(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view unseen : {" ", "\t", "\x1A", "\u00A0", "\u200B", "\uFEFF"}) {
      if (text.starts_with(unseen)) text.remove_prefix(unseen.size());
      if (text.ends_with(unseen)) text.remove_suffix(unseen.size());
    }
  }
  return text;
}

std::expected<Entries, std::string> cells_of(std::string_view line, std::string_view separators) {
  Entries cells(1);
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"' && quoted && line.substr(at).starts_with("\"\"")) {
      cells.back() += line[at++];
    } else if (line[at] == '"' && (quoted || without_unseen(cells.back()).empty())) {
      quoted = !quoted;
    } else if (!quoted && separators.contains(line[at])) {
      cells.emplace_back();
    } else {
      cells.back() += line[at];
    }
  }
  if (quoted) return std::unexpected("a quote is never closed");
  for (std::string& cell : cells) cell = std::string(without_unseen(cell));
  return cells;
}

// Excel writes 123456789012 as 1.23457E+11, and the digits are gone.
bool is_rounded_number(std::string_view entry) {
  return entry.contains("E+") && entry.find_first_not_of("0123456789.,E+") == std::string_view::npos;
}

// An accent after its letter, as some programs save é. It looks like the one character that calls send, and is not.
bool has_loose_accent(std::string_view entry) {
  for (auto at = entry.find('\xCC', 1); at != std::string_view::npos; at = entry.find('\xCC', at + 1)) {
    if (secrets::letters(entry[at - 1])) return true;
  }
  return false;
}

// A row ends with its line, unless a quoted cell of a table goes on.
std::size_t row_size(std::string_view text, bool in_table) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!quoted && (text[at] == '\r' || text[at] == '\n')) return at;
    const bool may_open = at == 0 || std::string_view(",;\t\"").contains(text[at - 1]);
    if (in_table && text[at] == '"' && (quoted || may_open)) quoted = !quoted;
  }
  return text.size();
}

class ListTable {
 public:
  explicit ListTable(std::string_view column) : column_(column) {}

  std::expected<void, std::string> add_line(std::string_view line) {
    const std::string_view start = without_unseen(line);
    if (start.empty() || start == "#" || start.starts_with("# ") || start.starts_with("sep=")) return {};
    if (start.starts_with("\u201C") || start.starts_with("\u2018"))
      return std::unexpected("it begins with a smart quote; leave the quotes out");
    if (!column_.empty() && !index_) {
      read_header(line);
      return {};
    }
    auto cells = cells_of(line, separators_);
    if (!cells) return std::unexpected(cells.error());
    if (!index_) std::erase(*cells, "");
    if (!index_ && cells->size() > 1)
      return std::unexpected(R"(it has several columns; name one as "column", or put the entry in double quotes)");
    if (index_.value_or(0) >= cells->size()) return {};
    std::string& entry = (*cells)[index_.value_or(0)];
    if (is_rounded_number(entry))
      return std::unexpected("a spreadsheet has rounded " + entry + "; format the column as text");
    if (has_loose_accent(entry))
      return std::unexpected("an accent is saved apart from its letter (NFD); save the file as NFC");
    if (!index_ && entry.contains(" # ")) entry = std::string(without_unseen(entry.substr(0, entry.find(" # "))));
    if (!entry.empty()) entries_.push_back(std::move(entry));
    return {};
  }

  std::expected<Entries, std::string> take() {
    if (column_.empty() || index_) return std::move(entries_);
    const std::vector<std::string_view> known(first_row_.begin(), first_row_.end());
    return std::unexpected("it has no column " + json::quote(column_) + mcp::spelling_hint(column_, known));
  }

 private:
  // A title may stand above the header.
  void read_header(std::string_view line) {
    const std::string separator(line.substr(std::min(line.find_first_of(separators_), line.size()), 1));
    const Entries names = cells_of(line, separator).value_or(Entries());
    if (first_row_.empty()) first_row_ = names;
    const auto name = std::ranges::find(names, mcp::fold_case(column_), mcp::fold_case);
    if (name == names.end()) return;
    index_ = name - names.begin();
    if (!separator.empty()) separators_ = separator;
  }

  std::string_view column_;
  std::string separators_ = ",;\t";
  std::optional<std::size_t> index_;
  Entries first_row_;
  Entries entries_;
};

std::expected<Entries, std::string> array_entries(std::string text) {
  const auto document = json::Document::parse(std::move(text), {.hand_written = true});
  if (!document) return std::unexpected("it begins like a JSON array, but " + document.error().message);
  Entries entries;
  for (const json::Value entry : document->root().elements()) {
    if (!entry.is_string() && !entry.is_number()) return std::unexpected("its array must hold strings or numbers");
    entries.emplace_back(entry.is_string() ? entry.string() : entry.raw());
  }
  return entries;
}

}  // namespace

std::expected<Entries, std::string> list_file_entries(std::string_view bytes, std::string_view column) {
  const auto text = list_text(bytes);
  if (!text) return std::unexpected(text.error());
  std::string_view rest = *text;
  if (without_unseen(rest).starts_with('[')) return array_entries(*text);
  ListTable table(column);
  for (std::ptrdiff_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, row_size(rest, !column.empty()));
    rest.remove_prefix(line.size());
    rest.remove_prefix(std::min<std::size_t>(rest.size(), rest.starts_with("\r\n") ? 2 : 1));
    if (const auto added = table.add_line(line); !added)
      return std::unexpected(fmt::format("line {}: {}", number, added.error()));
    number += std::ranges::count(line, '\n');
  }
  return table.take();
}

}  // namespace mcpgate::policy
