#include "proxy/oauth/provider.hpp"

#include <algorithm>

#include "proxy/config/addresses.hpp"
#include "proxy/oauth/document.hpp"

namespace mcpgate::oauth {
namespace {

// The slash is dropped on the way to the well-known URL, so both spellings lead to one document.
std::string_view without_final_slash(std::string_view text) {
  return text.ends_with('/') ? text.substr(0, text.size() - 1) : text;
}

}  // namespace

bool Provider::takes(std::string_view client_auth_method) const {
  return std::ranges::count(client_auth_methods, client_auth_method) != 0;
}

bool is_entra(std::string_view token_endpoint) {
  return token_endpoint.substr(0, token_endpoint.find('?')).ends_with("/oauth2/v2.0/token");
}

bool is_same_issuer(std::string_view left, std::string_view right) {
  return without_final_slash(left) == without_final_slash(right);
}

std::vector<std::string> provider_metadata_urls(std::string_view issuer) {
  const auto [origin, path] = config::origin_and_path(issuer);
  std::vector<std::string> urls{origin + "/.well-known/oauth-authorization-server" + path,
                                origin + "/.well-known/openid-configuration" + path};
  if (!path.empty()) urls.push_back(origin + path + "/.well-known/openid-configuration");
  return urls;
}

transport::Task<std::expected<Provider, std::string>> discover_provider(const Web& web, std::string issuer) {
  for (const std::string& url : provider_metadata_urls(issuer)) {
    const auto answer = co_await web.get(url);
    if (!answer) co_return std::unexpected(answer.error());
    const std::optional<Document> found = parse_document(answer->body);
    if (answer->status != 200 || !found) continue;
    co_return Provider{
        .issuer = text_at(*found, "issuer"),
        .authorization_endpoint = text_at(*found, "authorization_endpoint"),
        .token_endpoint = text_at(*found, "token_endpoint"),
        .registration_endpoint = text_at(*found, "registration_endpoint"),
        .jwks_uri = text_at(*found, "jwks_uri"),
        .scopes = texts_at(*found, "scopes_supported"),
        .client_auth_methods = texts_at(*found, "token_endpoint_auth_methods_supported"),
        .pkce_methods = texts_at(*found, "code_challenge_methods_supported"),
        .names_itself_in_responses = member(*found, "authorization_response_iss_parameter_supported") == true,
        .reads_client_metadata = member(*found, "client_id_metadata_document_supported") == true};
  }
  co_return std::unexpected(tame(issuer) + " publishes no authorization server metadata");
}

}  // namespace mcpgate::oauth
