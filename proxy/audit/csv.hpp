#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "proxy/store/record.hpp"

// Events as rows in which no spreadsheet finds a formula. Neither line has its line end.
namespace mcpgate::audit {

// With the byte-order mark by which spreadsheets know UTF-8.
constexpr std::string_view csv_header =
    "\xEF\xBB\xBFseq,id,processed_at,type,session_id,principal,server,tool,decision,outcome,reason,rule,input,event";
constexpr std::string_view csv_line_end = "\r\n";

enum class CellKind : std::uint8_t { name, json };
// Any cell but a row's first.
void append_cell(std::string& row, std::string_view text, CellKind kind = CellKind::name);

std::string csv_row(const store::Record& record);

}  // namespace mcpgate::audit
