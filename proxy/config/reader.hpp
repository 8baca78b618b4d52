#pragma once

#include "mcp/json/reader.hpp"

namespace mcpgate::config {

using json::Fields;
using json::pointer_to;
using json::Reader;

}  // namespace mcpgate::config
