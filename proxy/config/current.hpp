#pragma once

#include "proxy/config/config.hpp"
#include "transport/published.hpp"

namespace mcpgate::config {

// The configuration in force, for any thread. Null until the gateway has loaded its first.
using Current = transport::Published<Config>;

}  // namespace mcpgate::config
