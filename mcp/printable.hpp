#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Others' text, made safe to show to a person.
namespace mcpgate::mcp {

// One line. Control, direction and invisible characters become JSON escapes, and stray bytes \xNN.
std::string printable(std::string_view text);
// Likewise, but line feeds stay.
std::string printable_lines(std::string_view text);
// At most `width` characters, ending in an ellipsis if cut.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace mcpgate::mcp
