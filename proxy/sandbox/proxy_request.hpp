#pragma once

#include <optional>
#include <string>

#include "proxy/sandbox/host_list.hpp"
#include "transport/http_parser.hpp"

namespace mcpgate::sandbox {

// What a program asks of its HTTP proxy.
struct ProxyRequest {
  Destination destination;
  // For a plain request, the head that the destination gets. It asks for the connection to be closed afterwards,
  // since the program might otherwise use it for another host. Empty for CONNECT.
  std::string head;
};

// Nothing if the head is neither a CONNECT nor a request for an http:// URL.
std::optional<ProxyRequest> read_proxy_request(const transport::MessageHead& head);

}  // namespace mcpgate::sandbox
