#pragma once

#include <memory>

#include "proxy/upstream/server_state.hpp"

namespace mcpgate::upstream {

// The one connection of a server with shared isolation, which lives on one loop.
class SharedConnection;

std::shared_ptr<SharedConnection> shared_connection(transport::Loop& loop, std::shared_ptr<ServerState> server,
                                                    ClientProfile profile);
// A link on the calling loop that leads to the shared connection.
std::shared_ptr<Link> shared_link(std::shared_ptr<SharedConnection> shared, std::weak_ptr<Peer> listener);

}  // namespace mcpgate::upstream
