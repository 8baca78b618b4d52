#pragma once

#include <optional>
#include <string>

#include "proxy/methods/host_request.hpp"

// Passing on requests other than tool calls.
namespace mcpgate::methods {

// Whether the server is open to this caller, is not stopped, and relays this request's method.
bool may_use(const HostRequest& request, const config::AgentServer& server);
// The recorded refusal if it is not, or if the request carries what the server must not get.
std::optional<mcp::Reply> access_refusal(const HostRequest& request, const config::AgentServer& server);

mcp::Reply failure_reply(sessions::HostLink& link, const upstream::Failure& failure);

// Checks access and forwards the request. One that reads takes the path of a call.
transport::Task<mcp::Reply> relay(HostRequest& request, const config::AgentServer& server,
                                  std::string_view replace_key = {}, std::string replace_json = {});

}  // namespace mcpgate::methods
