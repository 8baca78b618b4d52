#pragma once

#include "proxy/api/context.hpp"
#include "proxy/api/event_query.hpp"
#include "proxy/api/event_stream.hpp"

namespace mcpgate::api {

transport::Task<Answer> list_log(Context& context);
transport::Task<Answer> stream_log(Context& context);
transport::Task<Answer> export_log(Context& context);

// The events of the whole log, or with a `session_id` of that session, which the caller must be allowed to read.
// A stream ends when the gateway drains, the credential is revoked or the session is deleted.
transport::Task<Answer> answer_events(Context& context, EventRoute route, std::string session_id = {},
                                      EventFilter shows = {});
// The part of that which needs no gateway.
transport::Task<Answer> answer_events(store::Store& store, transport::Exchange& exchange, EventRoute route,
                                      std::string session_id, StreamOptions options);

}  // namespace mcpgate::api
