#pragma once

#include "transport/http_client.hpp"

namespace mcpgate::transport {

// The response itself, unless it has a Content-Encoding: then one that gives the plain body. The client asks for
// no compression, but some servers and proxies apply it anyway.
std::unique_ptr<Response> decompressed(std::unique_ptr<Response> response);

}  // namespace mcpgate::transport
