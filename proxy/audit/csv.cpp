#include "proxy/audit/csv.hpp"

#include <cctype>

#include "mcp/characters.hpp"
#include "mcp/json/document.hpp"

namespace mcpgate::audit {
namespace {

// Excel spills what exceeds 32,767 characters into further cells, where it could start with anything.
constexpr std::size_t longest_cell = 32000;

// Where the list separator is a semicolon, or a tab is taken for one, our quotes do not hold a cell together.
std::string without_separators(std::string_view text, CellKind kind) {
  std::string safe;
  safe.reserve(text.size());
  for (const char& byte : text) {
    if (byte != ';' && static_cast<unsigned char>(byte) >= ' ') {
      safe += byte;
    } else if (kind == CellKind::name) {
      safe.append("%").append(transport::to_hex({&byte, 1}));
    } else {
      safe += byte == ';' ? "\\u003b" : " ";
    }
  }
  return safe;
}

}  // namespace

void append_cell(std::string& row, std::string_view text, CellKind kind) {
  row += ',';
  if (text.empty()) return;
  const std::string safe = without_separators(text.substr(0, longest_cell + 1), kind);
  row += '"';
  if (std::isalnum(static_cast<unsigned char>(safe.front())) == 0 && safe.front() != '{') row += '\'';
  for (const char byte : mcp::cut_text(safe, longest_cell)) {
    if (byte == '"') row += '"';
    row += byte;
  }
  row += safe.size() > longest_cell ? "…\"" : "\"";
}

std::string csv_row(const store::Record& record) {
  const store::Labels labels = store::Labels::parse(record.labels).value_or(store::Labels{});
  const json::Document event =
      json::Document::parse(std::string(record.json), {.max_depth = 1100, .allow_duplicate_keys = true})
          .value_or(json::Document());
  std::string row = std::to_string(record.seq);
  append_cell(row, event["id"].string());
  append_cell(row, store::format_time(labels.time));
  for (const std::string_view term : labels.terms) append_cell(row, store::decode_term(term));
  append_cell(row, event["gateway"]["reason"]["code"].string());
  append_cell(row, event["gateway"]["reason"]["rule"].string());
  append_cell(row, event["input"].raw(), CellKind::json);
  append_cell(row, record.json, CellKind::json);
  return row;
}

}  // namespace mcpgate::audit
