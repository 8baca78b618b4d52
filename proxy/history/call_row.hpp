#pragma once

#include <functional>
#include <span>
#include <string>

#include "mcp/json/document.hpp"
#include "proxy/history/trace.hpp"

// A call as people are shown it. docs/audit.md describes the members and the columns.
namespace mcpgate::history {

// In the order of the traces, until `visit` returns false. A call whose use has been pruned meanwhile is left out.
void each_row(store::Connection& connection, std::span<const Trace> traces, bool with_results,
              const std::function<bool(store::Event row)>& visit);

// With the byte-order mark by which spreadsheets know UTF-8. Neither has its line end.
constexpr std::string_view csv_header =
    "\xEF\xBB\xBF"
    "id,at,session_id,principal,groups,server,tool,decision,reason,rule,status,allowed_by,denied_by,answered_at,"
    "ran_at,ended_at,input";
std::string csv_row(json::Value row);

// Those who gave this result, as "ann, bob".
std::string people_who(json::Value row, std::string_view result);

}  // namespace mcpgate::history
