#pragma once

#include <span>
#include <string>

#include "mcp/message.hpp"

// MCP Apps. A tool may name a *view*: a web page, kept as a ui:// resource, that the host shows for the tool's result
// and that can call tools of the same server through the host.
namespace mcpgate::servers {

inline constexpr std::string_view apps_extension = "io.modelcontextprotocol/ui";

inline bool shows_views(json::Value client_capabilities) {
  return client_capabilities["extensions"][apps_extension].is_object();
}

// Whether any tool on these pages of `tools/list` says something about views.
bool mentions_views(std::span<const mcp::Reply> pages);
// The URI of the tool's view, or empty.
std::string_view view_of(json::Value definition);
std::string with_view(json::Value definition, std::string_view uri);
bool is_callable_from_views(json::Value definition);

}  // namespace mcpgate::servers
