#pragma once

#include "proxy/edge/arrival.hpp"

namespace mcpgate::edge {

// Serves /mcp and /mcp/{server} for callers of either era.
transport::Task<> serve_endpoint(Arrival arrival);

// What a 404 says. A host that looks for the old HTTP+SSE transport is told what to use.
std::string_view why_nothing_is_at(std::string_view path);

}  // namespace mcpgate::edge
