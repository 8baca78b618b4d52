#include "proxy/edge/browser_access.hpp"

namespace mcpgate::edge {

bool admit_browser(transport::Exchange& exchange) {
  const transport::RequestHead& head = exchange.head();
  const std::string_view origin = head.headers["origin"];
  if (origin.empty()) return false;
  // Cookies are not allowed, since no credential of the gateway is one.
  exchange.add_to_reply({{"access-control-allow-origin", std::string(origin)},
                         {"access-control-expose-headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After"},
                         {"vary", "Origin"}});
  if (head.method != "OPTIONS") return false;
  // The names of Mcp-Param headers come from tools' schemas, so no list could hold them all.
  exchange.respond(204, {}, {},
                   {{"access-control-allow-methods", "GET, POST, DELETE"},
                    {"access-control-allow-headers", head.headers.joined("access-control-request-headers")},
                    {"access-control-allow-private-network", "true"},
                    {"access-control-max-age", "600"}});
  return true;
}

}  // namespace mcpgate::edge
