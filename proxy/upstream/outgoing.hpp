#pragma once

#include <string>

#include "proxy/upstream/link.hpp"

// A caller's request, as a server of either era must get it.
namespace mcpgate::upstream {

inline constexpr mcp::Revision modern_revision = mcp::Revision::v2026_07_28;

// What a retry after `input_required` adds: JSON, or empty.
struct Round {
  std::string_view input_responses;
  std::string_view request_state;
};

// The id also serves as the progress token, if the caller gave one.
std::string legacy_request_text(const Request& request, std::int64_t id);
std::string modern_request_text(const Request& request, std::int64_t id, const ClientProfile& profile,
                                const Round& round = {}, std::string_view session_log_level = {});
transport::Headers modern_headers(const Request& request);

// The request's `uri` as the server will get it.
std::string uri_of(const Request& request);
// The request's capabilities if it states any, and otherwise the profile's.
std::string_view capabilities_of(const Request& request, const ClientProfile& profile);

}  // namespace mcpgate::upstream
