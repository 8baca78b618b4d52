#pragma once

#include <string>
#include <string_view>

#include "mcp/json/document.hpp"

namespace mcpgate::cli {

// Any event, also of an unknown type, as one line that is safe at a terminal.
std::string event_line(json::Value event);
// Likewise for a row of the calls.
std::string call_line(json::Value row);

// Both throw once stdout fails, so that a command with endless output ends.
void write_output(std::string_view text);
void flush_output();

}  // namespace mcpgate::cli
