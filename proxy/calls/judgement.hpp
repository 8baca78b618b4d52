#pragma once

#include <span>

#include "proxy/calls/call.hpp"

// A call that has been found, in the terms of the policy and of the log. Both functions may run on a worker.
namespace mcpgate::calls {

// `memory` may be null unless the session has a tool under `auto`.
policy::Decision judge(const Call& call, std::span<const policy::Stop> stops, std::span<const policy::Mark> marks,
                       policy::SessionMemory* memory);

store::NewEvent event_of(const Call& call, const policy::Decision& decision);

}  // namespace mcpgate::calls
