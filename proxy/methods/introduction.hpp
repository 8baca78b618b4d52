#pragma once

#include <expected>
#include <span>
#include <string>

#include "proxy/sessions/snapshot.hpp"
#include "proxy/upstream/link.hpp"
#include "proxy/vaults/broker.hpp"

namespace mcpgate::methods {

// What a caller is told of the server behind an endpoint. All are JSON; the last two may be empty.
struct Introduction {
  std::string capabilities;
  std::string server_info;
  std::string instructions;
  // The server's own greeting, whose other members are passed on to a caller of the same era.
  std::shared_ptr<const upstream::Greeting> greeting;
};

// These come from a survey, so a host that connects and leaves starts no process. The error
// names the server.
transport::Task<std::expected<Introduction, std::string>> introduce_server(const sessions::Snapshot& snapshot,
                                                                           const config::AgentServer& server,
                                                                           mcp::Revision caller,
                                                                           const vaults::Holder& holder);
transport::Task<Introduction> introduce_all(const sessions::Snapshot& snapshot,
                                            std::span<const config::AgentServer> servers, mcp::Revision caller,
                                            const vaults::Holder& holder);

const std::string& gateway_info();

}  // namespace mcpgate::methods
