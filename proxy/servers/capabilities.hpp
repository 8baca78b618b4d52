#pragma once

#include <string>

#include "mcp/json/document.hpp"
#include "proxy/config/config.hpp"
#include "proxy/upstream/link.hpp"

// Each side is told only of what the gateway will relay for the other.
namespace mcpgate::servers {

inline constexpr std::string_view tasks_extension = "io.modelcontextprotocol/tasks";

std::string relayed_client_capabilities(json::Value declared, mcp::Revision caller, const config::Server& server);
std::string relayed_server_capabilities(const upstream::Greeting& greeting, mcp::Revision caller,
                                        const config::Server& server);

bool relays_extension(const config::Server& server, std::string_view id);
bool relays_extension_method(const config::Server& server, std::string_view method);
// For the methods that a server may ask of a caller.
bool relays_question(const config::Server& server, std::string_view method);
// Whether these `inputResponses` would hand the server roots that its settings keep from it.
bool smuggles_roots(const config::Server& server, json::Value input_responses);

}  // namespace mcpgate::servers
