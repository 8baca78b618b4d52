#pragma once

#include "proxy/upstream/connection.hpp"

namespace mcpgate::upstream {

// Starts or reaches the server, finds out how it speaks unless that is known, and greets it. Heeds and feeds
// the server's backoff.
transport::Task<std::expected<std::shared_ptr<Connection>, Symptom>> open_connection(
    std::shared_ptr<ServerState> server, std::shared_ptr<LinkState> link, Deadline& deadline);

}  // namespace mcpgate::upstream
