#pragma once

#include "transport/http_server.hpp"

namespace mcpgate::edge {

// CORS, for a host that runs in a web page. The request's Origin, if it has one, must have been found allowed. Lets
// that page read whatever the reply will be, and returns true if the request was a preflight, which it answers.
bool admit_browser(transport::Exchange& exchange);

}  // namespace mcpgate::edge
