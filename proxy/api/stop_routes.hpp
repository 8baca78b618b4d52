#pragma once

#include "proxy/api/context.hpp"
#include "proxy/asks/asks.hpp"
#include "proxy/controls/stops.hpp"

namespace mcpgate::api {

transport::Task<Answer> list_stops(Context& context, controls::Stops& stops);
transport::Task<Answer> add_stop(Context& context, controls::Stops& stops, asks::Asks& asks, fleet::Fleet& fleet);
transport::Task<Answer> resume(Context& context, controls::Stops& stops);

}  // namespace mcpgate::api
