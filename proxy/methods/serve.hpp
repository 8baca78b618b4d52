#pragma once

#include <memory>

#include "proxy/methods/host_request.hpp"

namespace mcpgate::methods {

// Answers any request but the ones that open an era. A method that the gateway does not know is refused.
transport::Task<mcp::Reply> serve(std::shared_ptr<HostRequest> request);

// Passes a caller's notification on to the servers that it concerns. False if it is of no known kind.
bool relay_notification(const HostRequest& notification);

}  // namespace mcpgate::methods
