#pragma once

#include <string>
#include <string_view>

#include "mcp/schema/finding.hpp"

namespace mcpgate::schema {

// Quoted, and cut if long.
std::string excerpt(std::string_view text);
// A part of a schema on one line, cut if long.
std::string abridged(json::Value value);

// Where `target` stands in `root`. Long names are cut.
std::string pointer_to(json::Value root, json::Value target);

Violation put_into_words(const Finding& finding, json::Value instance);

}  // namespace mcpgate::schema
