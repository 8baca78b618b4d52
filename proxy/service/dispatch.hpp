#pragma once

#include "proxy/api/context.hpp"

namespace mcpgate::service {

struct Runtime;

// Finds the route, checks the role, fills in the rest of the context, and sends the handler's answer.
transport::Task<> dispatch(Runtime& runtime, api::Context context);

}  // namespace mcpgate::service
