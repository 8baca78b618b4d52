#pragma once

#include "proxy/api/context.hpp"
#include "proxy/asks/asks.hpp"

namespace mcpgate::api {

// The state of the open asks without their events, which makes it cheap enough to poll.
transport::Task<Answer> get_inbox(Context& context, asks::Asks& asks);
transport::Task<Answer> get_overview(Context& context);
transport::Task<Answer> get_suggestions(Context& context);

}  // namespace mcpgate::api
