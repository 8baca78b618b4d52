#pragma once

#include <map>
#include <string>
#include <vector>

#include "mcp/param_headers.hpp"
#include "proxy/cli/mcp_endpoint.hpp"

namespace mcpgate::cli {

// Whether the message names its own revision, as those of the stateless era do.
bool is_modern(json::Value message);

// Adds the headers that HTTP wants of a stateless request, and that a host on stdio knows nothing about.
class ModernBridge {
 public:
  explicit ModernBridge(McpEndpoint& endpoint) : endpoint_(endpoint) {}

  transport::Task<McpEndpoint::Outcome> send(std::string_view text, json::Value message,
                                             transport::Cancellation& cancellation, McpEndpoint::Sink sink);
  // Ends the session that the gateway keeps for this bridge, and with it the servers' processes.
  transport::Task<> close();

 private:
  void learn(json::Value tools);
  // For a host that calls a tool without having listed it through this bridge.
  transport::Task<> look_up(json::Value params, transport::Cancellation& cancellation);

  McpEndpoint& endpoint_;
  std::map<std::string, std::vector<mcp::ParamHeader>, std::less<>> mirrored_;
  std::string farewell_;  // empty until a request has opened a session
  bool looking_up_ = false;
  transport::Wakeup looked_up_;
};

}  // namespace mcpgate::cli
