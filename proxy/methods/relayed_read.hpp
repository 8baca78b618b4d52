#pragma once

#include "proxy/methods/host_request.hpp"

namespace mcpgate::methods {

// Serves a request that brings a server's data without a tool: `resources/read`, `prompts/get`, or an extension's
// method. The replacement is as for HostRequest::upstream_request().
transport::Task<mcp::Reply> relay_read(HostRequest& request, const config::AgentServer& server,
                                       std::string_view replace_key, std::string replace_json);

}  // namespace mcpgate::methods
