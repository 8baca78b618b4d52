#pragma once

#include "mcp/json/document.hpp"

namespace mcpgate::mcp {

// Whether hosts can compile this schema. The TypeScript SDK compiles every `outputSchema` with Ajv while it lists
// the tools, and fails the list for one that bends the rules, which the gateway's own validator would put up with.
bool is_portable_schema(json::Value schema);

}  // namespace mcpgate::mcp
