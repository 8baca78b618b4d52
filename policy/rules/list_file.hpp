#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

namespace mcpgate::policy {

// The entries of a list's file: one a line, as an editor or a spreadsheet saves them, or a JSON array. With a `column`,
// the entries stand below the first cell that holds this name.
std::expected<std::vector<std::string>, std::string> list_file_entries(std::string_view bytes, std::string_view column);

}  // namespace mcpgate::policy
