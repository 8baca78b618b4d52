#include "proxy/config/upstream_auth_reader.hpp"

#include <algorithm>
#include <array>

#include "proxy/config/addresses.hpp"
#include "transport/http.hpp"

namespace mcpgate::config {
namespace {

// In the order of ServerAuth::Type, after `none`.
constexpr auto server_auth_types =
    std::to_array<std::string_view>({"client_credentials", "token_exchange", "oauth", "vault"});
constexpr auto own_parameters =
    std::to_array<std::string_view>({"response_type", "response_mode", "client_id", "redirect_uri", "state",
                                     "code_challenge", "code_challenge_method", "resource", "scope"});

void read_oauth_client(Reader& reader, Expander& expander, Fields& fields, ServerAuth& auth) {
  const bool needs_client = auth.type != ServerAuth::Type::oauth || fields["client_secret"];
  auth.client_id = expander.text(needs_client ? fields.required("client_id") : fields["client_id"]).value_or("");
  auth.client_secret = expander.text(fields["client_secret"], Expander::Secrecy::credential).value_or("");
  auth.client_auth = reader.keyword(fields["token_endpoint_auth"], {"client_secret_basic", "client_secret_post"});
  if (auth.type == ServerAuth::Type::oauth && (fields["authorization_endpoint"] || fields["token_endpoint"])) {
    auth.authorization_endpoint = expander.url(fields.required("authorization_endpoint"));
    fields.required("token_endpoint");
  }
  auth.token_endpoint = expander.url(fields["token_endpoint"]);
  // A server must not be able to say where a client's secret or a caller's token goes.
  const bool needs_issuer = fields["client_id"] && auth.token_endpoint.empty();
  auth.issuer = expander.url(needs_issuer ? fields.required("issuer") : fields["issuer"]);
  auth.omits_resource = fields["resource"].raw() == "false";
  if (!auth.omits_resource) auth.resource = expander.text(fields["resource"]).value_or("");
  auth.scopes = reader.names(fields["scopes"]);
  auth.ca_file = expander.path(fields["ca_file"]);
}

void read_exchange_settings(Reader& reader, Expander& expander, Fields& fields, ServerAuth& auth) {
  auth.audience = expander.text(fields["audience"]).value_or("");
  auth.grant = reader.keyword(fields["grant"], {"rfc8693", "on_behalf_of"});
  if (auth.grant == "on_behalf_of" && auth.scopes.empty() && auth.audience.empty())
    reader.fault(fields["grant"], R"(needs "scopes" or "audience", to say which API the token is for)");
}

void read_login_settings(Reader& reader, Expander& expander, Fields& fields, ServerAuth& auth) {
  for (const json::Member parameter : reader.members(fields["authorization_parameters"])) {
    if (std::ranges::count(own_parameters, parameter.key) != 0)
      reader.fault(parameter.key_value(), "the gateway sets this parameter itself");
    auth.authorization_parameters.emplace(reader.name(parameter.key_value()),
                                          parameter.value.is_null() ? "" : expander.text(parameter.value).value_or(""));
  }
  auth.per_user = reader.keyword(fields["account"], {"user", "gateway"}) != "gateway";
  auth.client_metadata_url = expander.url(fields["client_metadata_url"]);
  if (auth.client_metadata_url.starts_with("http:")) reader.fault(fields["client_metadata_url"], "must be https");
  auth.redirect_uri = expander.url(fields["redirect_uri"]);
  if (!auth.redirect_uri.empty() && !loopback_address(auth.redirect_uri))
    reader.fault(fields["redirect_uri"], "expected a loopback URL with a port, such as http://127.0.0.1:8976/callback");
}

std::string read_sealing_key(Reader& reader, Expander& expander, json::Value value) {
  const auto key = expander.text(value, Expander::Secrecy::credential);
  if (key && key->size() < 16) reader.fault(value, "must be at least 16 characters long");
  return key.value_or("");
}

}  // namespace

ServerAuth read_server_auth(Reader& reader, Expander& expander, json::Value object, const Server& server) {
  using enum ServerAuth::Type;
  if (!object) return {};
  Fields fields(reader, object);
  const auto type = reader.one_of(fields.required("type"), server_auth_types);
  if (!type) {
    fields.abandon();
    return {};
  }
  ServerAuth auth{.type = static_cast<ServerAuth::Type>(*type + 1)};
  auth.per_user = auth.type != client_credentials;
  if (auth.type != vault) read_oauth_client(reader, expander, fields, auth);
  if (auth.type == token_exchange) read_exchange_settings(reader, expander, fields, auth);
  if (auth.type == oauth) read_login_settings(reader, expander, fields, auth);

  const auto is_authorization = [](const auto& header) {
    return transport::equal_ignoring_case(header.first, "Authorization");
  };
  if (std::ranges::any_of(server.headers, is_authorization) || origin_and_path(server.url).first.contains('@'))
    reader.fault(object, "cannot be combined with an Authorization header or a user in the URL");
  return auth;
}

StoredCredentials read_stored_credentials(Reader& reader, Expander& expander, json::Value object) {
  Fields fields(reader, object);
  StoredCredentials stored{.key = read_sealing_key(reader, expander, fields["key"]),
                           .trusted_hosts = reader.names(fields["trusted_hosts"])};
  for (const json::Value key : reader.elements(fields["previous_keys"]))
    stored.previous_keys.push_back(read_sealing_key(reader, expander, key));
  for (const json::Value host : fields["trusted_hosts"].elements()) {
    if (host.string().find_first_of("/* ") != std::string_view::npos) reader.fault(host, "expected one host's name");
  }
  return stored;
}

}  // namespace mcpgate::config
