#pragma once

#include "mcp/json/document.hpp"

namespace mcpgate::mcp {

// A tool definition without its titles and descriptions.
std::string without_wording(json::Value definition);
// Whether two tool definitions differ in nothing but titles, descriptions and key order.
bool same_apart_from_wording(json::Value left, json::Value right);

// Whether two definitions differ at most in the order of `required`, `enum`, `type` or the items of a `default`, or in
// spelling out the default `execution`. Servers in Python build such lists from sets, in another order at each start.
bool same_apart_from_order(json::Value left, json::Value right);

}  // namespace mcpgate::mcp
