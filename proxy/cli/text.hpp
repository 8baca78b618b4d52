#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mcp/json/document.hpp"
#include "mcp/printable.hpp"

// Others' text, made safe to show at a terminal.
namespace mcpgate::cli {

using mcp::printable;
using mcp::printable_lines;
using mcp::shortened;

// One line of JSON with the same meaning and digits, escaped as printable() does.
std::string printable_json(json::Value value);
// Likewise with one member a line. Lines after the first are indented by `indent` spaces.
std::string indented_json(json::Value value, std::size_t indent = 0);

class Table {
 public:
  explicit Table(std::vector<std::string> headings) { add(std::move(headings)); }
  // Cells are made printable.
  void add(std::vector<std::string> cells);
  [[nodiscard]] bool empty() const { return rows_.size() == 1; }
  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace mcpgate::cli
