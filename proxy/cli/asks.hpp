#pragma once

#include <string>
#include <string_view>

#include "mcp/json/document.hpp"
#include "proxy/cli/gateway_client.hpp"

// An ask is its tool-use event, as /v1/gateway/asks gives it.
namespace mcpgate::cli {

inline constexpr std::string_view asks_path = "/v1/gateway/asks";
std::string ask_path(std::string_view id);

// Neither is printable yet.
std::string tool_of(json::Value ask);
std::string reason_of(json::Value ask);

// `standing` is the JSON of a standing approval's terms, or empty.
// Gives the sentence about what the ask still needs, if this allow was not the last.
std::string allow_ask(GatewayClient& client, json::Value ask, std::string_view standing = {});
void deny_ask(GatewayClient& client, json::Value ask, std::string_view message);

}  // namespace mcpgate::cli
