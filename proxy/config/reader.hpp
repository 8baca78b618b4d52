#pragma once

#include "mcp/json/reader.hpp"

namespace mcpgate::config {

using json::Fields;
using json::pointer_to;
using json::Reader;
using Fault = json::Complaint;

}  // namespace mcpgate::config
