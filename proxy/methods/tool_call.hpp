#pragma once

#include "proxy/methods/host_request.hpp"

namespace mcpgate::methods {

// Serves a `tools/call`.
transport::Task<mcp::Reply> call_tool(HostRequest& request);

}  // namespace mcpgate::methods
