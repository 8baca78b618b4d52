#include "proxy/config/receiver.hpp"

#include "proxy/config/server_reader.hpp"

namespace mcpgate::config {

void read_receiver_tls(Reader& reader, Expander& expander, json::Value object, Receiver& receiver) {
  Fields tls(reader, object);
  receiver.ca_file = expander.path(tls["ca_file"]);
  if (!tls["certificate_file"] && !tls["key_file"]) return;
  receiver.certificate_file = expander.path(tls.required("certificate_file"));
  receiver.key_file = expander.path(tls.required("key_file"));
}

Receiver read_http_receiver(Reader& reader, Expander& expander, Fields& fields, std::string_view default_url) {
  Receiver receiver{.url = expander.url(default_url.empty() ? fields.required("url") : fields["url"]),
                    .headers = read_headers(reader, expander, fields["headers"])};
  // Many receivers take their credential in the URL's path.
  if (!receiver.url.empty()) expander.text(fields["url"], Expander::Secrecy::hidden);
  if (!fields["url"]) receiver.url = default_url;
  read_receiver_tls(reader, expander, fields["tls"], receiver);
  return receiver;
}

transport::ClientTls tls_of(const Receiver& receiver) {
  return {receiver.ca_file, receiver.certificate_file, receiver.key_file};
}

void add_headers(const Receiver& receiver, transport::ClientRequest& request) {
  for (const auto& [name, value] : receiver.headers) {
    std::erase_if(request.headers, [&](const auto& own) { return transport::equal_ignoring_case(own.name, name); });
    request.headers.push_back({name, value});
  }
}

}  // namespace mcpgate::config
