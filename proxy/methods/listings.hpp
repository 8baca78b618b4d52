#pragma once

#include "proxy/methods/host_request.hpp"

namespace mcpgate::methods {

// Always one page: the enabled tools in their pinned form.
transport::Task<mcp::Reply> list_tools(HostRequest& request);
// Prompts, resources or templates: a server's own pages, or on /mcp everything as one.
transport::Task<mcp::Reply> list_items(HostRequest& request);
// Lists every server's resources and templates, so that the client's channels know their URIs.
transport::Task<> learn_resources(HostRequest& request);

}  // namespace mcpgate::methods
