#pragma once

#include "proxy/servers/variant.hpp"
#include "proxy/upstream/server.hpp"

namespace mcpgate::servers {

inline constexpr std::chrono::seconds survey_time_limit{20};

// What a server told one kind of host.
struct Surveyed {
  Variant variant;
  std::shared_ptr<const upstream::Greeting> greeting;
  std::vector<mcp::Reply> pages;  // of `tools/list`
};

// Declares every capability that the server's settings relay, since some servers list their tools by them.
upstream::ClientProfile survey_profile(const config::Server& server);

// Lists the server's tools on connections of the gateway's own, once for each variant that the server turns out to
// have, the plain one first. Most servers have no other.
transport::Task<upstream::Outcome<std::vector<Surveyed>>> survey_variants(upstream::Server& server,
                                                                          const config::Server& definition,
                                                                          bool in_both_eras);

}  // namespace mcpgate::servers
