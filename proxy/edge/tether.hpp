#pragma once

#include <string_view>

#include "proxy/edge/arrival.hpp"

// A bridge that is killed cannot say that its session is over. So one on this machine keeps a request open, its tether,
// and the sessions with its Mcpgate-Session header end when that connection does.
namespace mcpgate::edge {

// On a POST it asks whether the gateway takes a tether, on the reply it says so, and on a GET it makes one.
inline constexpr std::string_view tether_header = "mcpgate-tether";

// True if the request was a tether, and is over.
transport::Task<bool> serve_tether(const Arrival& arrival);

}  // namespace mcpgate::edge
