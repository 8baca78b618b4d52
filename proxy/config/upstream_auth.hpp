#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace mcpgate::config {

// How the gateway gets a token for one server.
struct ServerAuth {
  enum class Type : std::uint8_t { none, client_credentials, token_exchange, oauth, vault };
  Type type = Type::none;
  bool per_user = false;

  std::string issuer;
  std::string authorization_endpoint;
  std::string token_endpoint;
  std::string client_id;
  std::string client_secret;
  std::string client_auth;
  std::string client_metadata_url;
  std::string redirect_uri;
  std::map<std::string, std::string> authorization_parameters;  // an empty value leaves the parameter out
  std::string resource;
  bool omits_resource = false;  // "resource": false
  std::string grant;            // of a token exchange: "rfc8693", "on_behalf_of", or empty for the provider's own
  std::string audience;
  std::vector<std::string> scopes;
  std::string ca_file;  // for the provider

  bool operator==(const ServerAuth&) const = default;
};

struct StoredCredentials {
  std::string key;  // empty: the master key
  std::vector<std::string> previous_keys;
  std::vector<std::string> trusted_hosts;
};

}  // namespace mcpgate::config
