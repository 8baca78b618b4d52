#pragma once

#include "proxy/edge/arrival.hpp"

namespace mcpgate::edge {

// A stateless caller ends its session with this, since its revision has no way to.
inline constexpr std::string_view farewell_method = "notifications/mcpgate/closed";

// One message of the stateless era.
transport::Task<> post_stateless(Arrival& arrival, mcp::Message message);

}  // namespace mcpgate::edge
