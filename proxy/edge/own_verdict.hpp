#pragma once

#include "proxy/edge/arrival.hpp"

namespace mcpgate::edge {

// A call is judged by the replica that owns its session. While their policies differ, this one first applies its own
// deny rules and disabled tools, so that a call never passes through a replica that denies it. True if it has answered.
transport::Task<bool> denied_before_forwarding(const Arrival& arrival, const mcp::Message& call);

}  // namespace mcpgate::edge
