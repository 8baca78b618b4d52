#pragma once

#include <map>

#include "proxy/methods/listings.hpp"
#include "proxy/servers/names.hpp"

// MCP Apps on /mcp, where a host takes many servers for one. A view need not be among its server's resources, two
// servers may give their views one URI, and a view calls its server's tools by their own names.
namespace mcpgate::methods {

// A view keeps its URI, unless an earlier server has a view there: then the URI gets the server's name as a query.
class ViewAddresses {
 public:
  struct Owner {
    const config::AgentServer* server = nullptr;
    std::string own_uri;
  };

  explicit ViewAddresses(const std::vector<ServerTools>& listed);
  [[nodiscard]] std::string of(const config::AgentServer& server, std::string_view own_uri) const;
  // Null if no view has this address.
  [[nodiscard]] const Owner* owner(std::string_view address) const;

 private:
  std::map<std::string, Owner, std::less<>> owners_;
};

// Reads the resource if it is a tool's view, and otherwise gives nothing.
transport::Task<std::optional<mcp::Reply>> read_view(HostRequest& request, std::string_view address);
// The tools that a view may mean by this name. None unless the host shows views.
transport::Task<std::vector<servers::NameReading>> read_name_from_view(HostRequest& request, std::string_view name);

}  // namespace mcpgate::methods
