#pragma once

#include <expected>
#include <span>
#include <string>
#include <string_view>

#include "proxy/store/store.hpp"
#include "transport/url.hpp"

// The query strings and pages of the routes that read events.
namespace mcpgate::api {

enum class EventRoute : std::uint8_t { list, stream, export_all };

// With a `session_id` the route is that session's, and the query selects only its events. An error is the message
// for a 400, and names the parameter.
std::expected<store::Query, std::string> parse_event_query(std::string_view query_string, EventRoute route,
                                                           std::string_view session_id = {});
std::expected<store::Query, std::string> parse_event_query(std::span<const transport::QueryParameter> given,
                                                           EventRoute route, std::string_view session_id = {});

// {data, next_page}
std::string event_page_json(const store::Page& page, bool descending);

}  // namespace mcpgate::api
