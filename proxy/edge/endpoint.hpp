#pragma once

#include "proxy/edge/arrival.hpp"

namespace mcpgate::edge {

inline constexpr std::string_view old_transport_advice =
    "The gateway does not serve the old HTTP+SSE transport. Set the host's transport to Streamable HTTP (often called "
    "\"http\"), with a URL that ends in /mcp or /mcp/SERVER. A host that lacks it can run `mcpgate stdio` as a "
    "command.";

// Serves /mcp and /mcp/{server} for callers of either era.
transport::Task<> serve_endpoint(Arrival arrival);

}  // namespace mcpgate::edge
