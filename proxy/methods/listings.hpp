#pragma once

#include "proxy/methods/host_request.hpp"

namespace mcpgate::methods {

struct ServerTools {
  const config::AgentServer* server = nullptr;
  std::shared_ptr<const servers::Catalog> catalog;
  mcp::Revision listed_in = mcp::latest_legacy;
};

// What each server that is open to the caller last listed to this host. One that has not is asked now.
transport::Task<std::vector<ServerTools>> known_tools(HostRequest& request);

// Always one page: the enabled tools in their pinned form.
transport::Task<mcp::Reply> list_tools(HostRequest& request);
// Prompts, resources or templates: a server's own pages, or on /mcp everything as one.
transport::Task<mcp::Reply> list_items(HostRequest& request);
// Lists every server's resources and templates, so that the client's channels know their URIs.
transport::Task<> learn_resources(HostRequest& request);

}  // namespace mcpgate::methods
