#include "proxy/oauth/server_provider.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proxy/config/addresses.hpp"
#include "proxy/oauth/resource.hpp"

namespace mcpgate::oauth {
namespace {

using Found = transport::Task<std::expected<Provider, std::string>>;

bool is_same_url(std::string_view left, std::string_view right) {
  return !left.empty() && canonical_resource(left) == canonical_resource(right);
}

// Nobody has vouched for this issuer, so its metadata must bear its own name (RFC 8414, section 3.3).
Found advertised_provider(const Web& web, std::string issuer) {
  auto provider = co_await discover_provider(web, issuer);
  if (!provider || is_same_issuer(provider->issuer, issuer)) co_return provider;
  co_return std::unexpected(
      fmt::format("the metadata of {} names another issuer: {}. If you trust that one, set it as auth.issuer",
                  tame(issuer), tame(provider->issuer)));
}

// The config names one issuer and the server another, which may be a second address of the same provider.
Found aliased_provider(const Web& web, const config::ServerAuth& auth, std::string alias) {
  auto aliased = co_await discover_provider(web, alias);
  if (aliased && !is_same_url(aliased->issuer, auth.issuer))
    co_return std::unexpected("the server names another provider than auth.issuer: " + tame(alias));
  // The server chose the alias, and must not choose where a code or a secret goes.
  const bool stays_with_issuer = aliased && is_same_url(config::origin_and_path(aliased->token_endpoint).first,
                                                        config::origin_and_path(auth.issuer).first);
  if (stays_with_issuer && auth.client_secret.empty()) co_return aliased;
  auto own = co_await discover_provider(web, auth.issuer);
  co_return own || !stays_with_issuer ? own : aliased;
}

Found published_provider(const Web& web, const config::ServerAuth& auth, std::vector<std::string> advertised,
                         std::string fallback) {
  const auto is_configured = [&](const std::string& issuer) { return is_same_url(issuer, auth.issuer); };
  if (auth.issuer.empty()) {
    std::string issuer = advertised.empty() ? std::move(fallback) : advertised.front();
    // With the endpoints configured, the name in the metadata decides nothing.
    return auth.token_endpoint.empty() ? advertised_provider(web, std::move(issuer))
                                       : discover_provider(web, std::move(issuer));
  }
  if (advertised.empty() || std::ranges::any_of(advertised, is_configured)) return discover_provider(web, auth.issuer);
  return aliased_provider(web, auth, advertised.front());
}

}  // namespace

Found provider_for(const Web& web, const config::ServerAuth& auth, std::vector<std::string> advertised,
                   std::string fallback) {
  if (auth.token_endpoint.empty()) {
    auto published = co_await published_provider(web, auth, std::move(advertised), std::move(fallback));
    if (published && published->issuer.empty()) published->issuer = auth.issuer;
    co_return published;
  }
  Provider provider{.issuer = auth.issuer};
  // Only a login has a use for the rest of the metadata, such as where to register.
  if (!auth.authorization_endpoint.empty())
    provider = (co_await published_provider(web, auth, std::move(advertised), std::move(fallback))).value_or(provider);
  if (auth.issuer.empty()) provider.issuer.clear();
  provider.authorization_endpoint = auth.authorization_endpoint;
  provider.token_endpoint = auth.token_endpoint;
  co_return provider;
}

Registration configured_client(const config::ServerAuth& auth, const Provider& provider) {
  const bool only_post = provider.takes("client_secret_post") && !provider.takes("client_secret_basic");
  return {auth.client_id, auth.client_secret,
          auth.client_auth.empty() && only_post ? "client_secret_post" : auth.client_auth};
}

std::string resource_parameter(const config::ServerAuth& auth, const Provider& provider, std::string usual) {
  if (!auth.resource.empty()) return auth.resource;
  return auth.omits_resource || is_entra(provider.token_endpoint) ? std::string() : std::move(usual);
}

}  // namespace mcpgate::oauth
