#pragma once

#include "proxy/api/context.hpp"
#include "proxy/history/history.hpp"

// The log as one row for each call.
namespace mcpgate::api {

transport::Task<Answer> list_calls(Context& context, history::History& history);
transport::Task<Answer> export_calls(Context& context, history::History& history);
transport::Task<Answer> get_call(Context& context, history::History& history);

// For the route of one session, which has checked who asks.
transport::Task<Answer> answer_calls(Context& context, history::History& history, std::string session_id);

}  // namespace mcpgate::api
