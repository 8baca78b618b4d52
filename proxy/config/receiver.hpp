#pragma once

#include "proxy/config/expander.hpp"
#include "proxy/config/monitoring.hpp"
#include "transport/http_client.hpp"

namespace mcpgate::config {

// The members `url`, `headers` and `tls`. Without a `default_url`, the first is required.
Receiver read_http_receiver(Reader& reader, Expander& expander, Fields& fields, std::string_view default_url = {});
void read_receiver_tls(Reader& reader, Expander& expander, json::Value object, Receiver& receiver);

transport::ClientTls tls_of(const Receiver& receiver);
// The configured headers win over the request's.
void add_headers(const Receiver& receiver, transport::ClientRequest& request);

}  // namespace mcpgate::config
