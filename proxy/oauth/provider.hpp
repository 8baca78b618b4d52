#pragma once

#include "proxy/oauth/web.hpp"

namespace mcpgate::oauth {

// An authorization server's metadata (RFC 8414, OpenID Connect Discovery). A missing endpoint is empty.
struct Provider {
  std::string issuer;
  std::string authorization_endpoint;
  std::string token_endpoint;
  std::string registration_endpoint;
  std::string jwks_uri;
  std::vector<std::string> scopes;
  std::vector<std::string> client_auth_methods;
  std::vector<std::string> pkce_methods;
  bool names_itself_in_responses = false;  // with `iss` (RFC 9207)
  bool reads_client_metadata = false;      // a URL can stand for a client's id

  [[nodiscard]] bool takes(std::string_view client_auth_method) const;
};

// Whether this is a token endpoint of Microsoft Entra ID, in any of its clouds. Entra ID takes a token's audience from
// the scopes and refuses `resource`, wants the scopes again at a refresh, and has its own grant for an exchange.
bool is_entra(std::string_view token_endpoint);
bool is_same_issuer(std::string_view left, std::string_view right);

// Where an issuer's metadata may be, in the order to try.
std::vector<std::string> provider_metadata_urls(std::string_view issuer);

// The caller must judge the `issuer` that the metadata names. `web` must outlive the task.
transport::Task<std::expected<Provider, std::string>> discover_provider(const Web& web, std::string issuer);

}  // namespace mcpgate::oauth
