#include "proxy/cli/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mcp/characters.hpp"
#include "mcp/json/writer.hpp"

namespace mcpgate::cli {
namespace {

// Deeper levels stay on one line, or indentation would outgrow the text.
constexpr std::size_t deepest_indent = 40;

// Strings are shown decoded, so that an escape cannot disguise a letter. A lone surrogate has no other form.
void append_string(std::string& out, json::Value text) {
  const std::string quoted = json::quote(text.string());
  out += printable(quoted.find("\uFFFD") == std::string::npos ? quoted : text.raw());
}

void append_json(std::string& out, json::Value value, std::size_t indent) {
  if (value.is_string()) return append_string(out, value);
  if (!value.is_object() && !value.is_array()) {
    out += value.raw();
    return;
  }
  const bool flat = indent > deepest_indent || value.size() == 0;
  const std::string line = flat ? "" : "\n" + std::string(indent + 2, ' ');
  std::string_view comma;
  out += value.raw().front();
  for (const json::Member member : value.members()) {
    out.append(std::exchange(comma, ",")).append(line);
    append_string(out, member.key_value());
    out += flat ? ":" : ": ";
    append_json(out, member.value, indent + 2);
  }
  for (const json::Value element : value.elements()) {
    out.append(std::exchange(comma, ",")).append(line);
    append_json(out, element, indent + 2);
  }
  if (!flat) out.append(line, 0, line.size() - 2);
  out += value.raw().back();
}

}  // namespace

std::string printable_json(json::Value value) { return indented_json(value, deepest_indent + 1); }

std::string indented_json(json::Value value, std::size_t indent) {
  std::string out;
  append_json(out, value, indent);
  return out;
}

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = cell.empty() ? "-" : printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], mcp::count_characters(row[column]));
    }
  }
  std::string out;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      out += row[column];
      if (column + 1 < row.size()) out.append(widths[column] - mcp::count_characters(row[column]) + 2, ' ');
    }
    out += '\n';
  }
  return out;
}

}  // namespace mcpgate::cli
