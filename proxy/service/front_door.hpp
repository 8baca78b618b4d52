#pragma once

#include <memory>

#include "transport/http_server.hpp"

namespace mcpgate::service {

struct Runtime;

// Every HTTP request enters here: Host and Origin, then the key and its role, then the endpoint.
transport::Task<> serve_http(Runtime& runtime, std::shared_ptr<transport::Exchange> exchange);
// For a request that the HTTP server has refused by itself.
void record_refused_head(Runtime& runtime, int status, std::string_view remote_address);

// A request on the listener for other replicas.
transport::Task<> serve_replica(Runtime& runtime, std::shared_ptr<transport::Exchange> exchange);

}  // namespace mcpgate::service
