#include "proxy/oauth/login.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mcp/json/writer.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/oauth/pkce.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::oauth {
namespace {

using transport::Task;

constexpr std::string_view client_methods = "token_endpoint_auth_methods_supported";
constexpr std::size_t longest_scope = 8192;

Task<std::expected<Registration, std::string>> register_client(const Web& web, const Provider& provider,
                                                               const Login& login) {
  std::string method = "none";
  for (const char* better : {"client_secret_post", "client_secret_basic", "none"}) {
    if (provider.lists(client_methods, better)) method = better;
  }
  const auto answer =
      co_await web.send(std::string(provider.metadata["registration_endpoint"].string()),
                        {.method = "POST",
                         .headers = {{"Content-Type", "application/json"}, {"Accept", "application/json"}},
                         .body = json::Object()
                                     .string("client_name", "mcpgate")
                                     .string("application_type", "native")
                                     .raw("redirect_uris", json::Array().string(login.redirect_uri).take())
                                     .raw("grant_types", R"(["authorization_code","refresh_token"])")
                                     .raw("response_types", R"(["code"])")
                                     .string("token_endpoint_auth_method", method)
                                     .optional_string("scope", login.scope)
                                     .take()});
  if (!answer) co_return std::unexpected(answer.error());
  const json::Document& made = answer->json;
  if (answer->status / 100 != 2 || made["client_id"].string().empty()) {
    co_return std::unexpected(fmt::format("the provider did not register the gateway (HTTP {}) {} {}", answer->status,
                                          tame(made["error"].string()), tame(made["error_description"].string())));
  }
  const json::Value granted = made["token_endpoint_auth_method"];
  co_return Registration{.id = std::string(made["client_id"].string()),
                         .secret = std::string(made["client_secret"].string()),
                         .method = granted.is_string() ? std::string(granted.string()) : method};
}

Task<std::expected<Registration, std::string>> obtain_client(const Web& web, const config::ServerAuth& auth,
                                                             const Provider& provider, const Login& login) {
  if (!auth.client_id.empty()) co_return configured_client(auth, provider);
  if (!auth.client_metadata_url.empty() && provider.metadata["client_id_metadata_document_supported"].is_true())
    co_return Registration{.id = auth.client_metadata_url, .method = "none"};
  if (provider.metadata["registration_endpoint"].is_string()) co_return co_await register_client(web, provider, login);
  co_return std::unexpected("the provider registers no clients by itself: register one, and set auth.client_id");
}

Task<std::expected<Provider, std::string>> provider_of(const Web& web, const config::Server& server,
                                                       const Resource& resource) {
  std::string issuer = server.auth.issuer;
  const auto is_it = [&](const std::string& named) { return canonical_resource(named) == canonical_resource(issuer); };
  if (issuer.empty()) {
    issuer = resource.issuers.empty() ? origin_and_path(server.url).first : resource.issuers.front();
  } else if (!resource.issuers.empty() && std::ranges::none_of(resource.issuers, is_it)) {
    co_return std::unexpected("the server names another provider than auth.issuer: " + tame(resource.issuers.front()));
  }
  auto provider = co_await discover_provider(web, issuer);
  if (!provider) co_return provider;
  if (!provider->lists("code_challenge_methods_supported", "S256"))
    co_return std::unexpected("the provider does not offer PKCE with S256");
  for (const std::string& endpoint : {provider->authorization_endpoint, provider->token_endpoint}) {
    if (const auto allowed = web.guard.check(endpoint); !allowed)
      co_return std::unexpected("an address was refused: " + allowed.error());
  }
  co_return provider;
}

std::string choose_scopes(const config::ServerAuth& auth, const LoginWish& wish, const Resource& resource,
                          const Provider& provider) {
  const bool stepping_up = wish.challenge.error == "insufficient_scope";
  std::vector<std::string> scopes = auth.scopes;
  if (scopes.empty() && wish.challenge.scope.empty()) scopes = resource.scopes;
  if (auth.scopes.empty() || stepping_up) scopes.push_back(wish.challenge.scope);
  if (wish.earlier_issuer == provider.issuer) scopes.push_back(wish.earlier_scopes);
  scopes.push_back(wish.more_scopes);
  // On its own it would replace the provider's default scopes.
  if (!join_scopes(scopes).empty() && provider.lists("scopes_supported", "offline_access"))
    scopes.emplace_back("offline_access");
  return join_scopes(scopes);
}

}  // namespace

std::optional<config::Address> loopback_address(std::string_view redirect_uri) {
  constexpr std::string_view scheme = "http://";
  if (!redirect_uri.starts_with(scheme) || !config::comparable_url(redirect_uri)) return {};
  auto address = config::parse_address(origin_and_path(redirect_uri).first.substr(scheme.size()));
  return address && config::is_loopback(address->host) ? address : std::nullopt;
}

std::string join_scopes(const std::vector<std::string>& lists) {
  std::string joined;
  std::set<std::string_view> seen;
  for (const std::string& list : lists) {
    for (const std::string_view word : transport::split(list, ' ')) {
      if (!word.empty() && seen.insert(word).second) joined.append(joined.empty() ? "" : " ").append(word);
    }
  }
  return joined;
}

Registration configured_client(const config::ServerAuth& auth, const Provider& provider) {
  const bool only_post =
      provider.lists(client_methods, "client_secret_post") && !provider.lists(client_methods, "client_secret_basic");
  return {auth.client_id, auth.client_secret,
          auth.client_auth.empty() && only_post ? "client_secret_post" : auth.client_auth};
}

std::string Login::text() const {
  return json::Object()
      .string("state", state)
      .string("verifier", verifier)
      .string("redirect_uri", redirect_uri)
      .string("issuer", issuer)
      .boolean("issuer_in_response", issuer_in_response)
      .string("token_endpoint", token_endpoint)
      .string("resource", resource)
      .string("scope", scope)
      .string("client_id", client.id)
      .string("client_secret", client.secret)
      .string("client_method", client.method)
      .take();
}

Login Login::from(json::Value text) {
  const auto member = [&](std::string_view key) { return std::string(text[key].string()); };
  return {.state = member("state"),
          .verifier = member("verifier"),
          .redirect_uri = member("redirect_uri"),
          .issuer = member("issuer"),
          .issuer_in_response = text["issuer_in_response"].is_true(),
          .token_endpoint = member("token_endpoint"),
          .resource = member("resource"),
          .scope = member("scope"),
          .client = {member("client_id"), member("client_secret"), member("client_method")}};
}

Task<std::expected<BegunLogin, std::string>> begin_login(const Web& web, const config::Server& server, LoginWish wish) {
  if (wish.challenge.resource_metadata.empty() && wish.challenge.scope.empty()) {
    const auto answer = co_await probe(web, server, "tools/list", {});
    if (!answer) co_return std::unexpected(answer.error());
    wish.challenge = parse_challenge(answer->challenge);
  }
  const Web to_server{web.guard, {server.ca_file, server.certificate_file, server.key_file}};
  const auto resource = co_await discover_resource(to_server, server.url, wish.challenge);
  if (!resource) co_return std::unexpected(resource.error());
  const auto provider = co_await provider_of(web, server, *resource);
  if (!provider) co_return std::unexpected(provider.error());

  Login login{.state = transport::random_alphanumeric(32),
              .verifier = new_code_verifier(),
              .redirect_uri = wish.redirect_uri,
              .issuer = provider->issuer,
              .issuer_in_response = provider->metadata["authorization_response_iss_parameter_supported"].is_true(),
              .token_endpoint = provider->token_endpoint,
              .resource = server.auth.resource.empty() ? resource->identifier : server.auth.resource,
              .scope = choose_scopes(server.auth, wish, *resource, *provider)};
  if (login.scope.size() > longest_scope) co_return std::unexpected("the scopes are longer than 8192 bytes");
  auto client = co_await obtain_client(web, server.auth, *provider, login);
  if (!client) co_return std::unexpected(client.error());
  login.client = *std::move(client);
  // OpenID providers ignore offline_access unless they are to ask for consent.
  const bool offline = (' ' + login.scope + ' ').contains(" offline_access ");
  std::string url = with_query(provider->authorization_endpoint, {{"response_type", "code"},
                                                                  {"client_id", login.client.id},
                                                                  {"redirect_uri", login.redirect_uri},
                                                                  {"state", login.state},
                                                                  {"code_challenge", code_challenge(login.verifier)},
                                                                  {"code_challenge_method", "S256"},
                                                                  {"resource", login.resource},
                                                                  {"scope", login.scope},
                                                                  {"prompt", offline ? "consent" : ""}});
  co_return BegunLogin{std::move(login), std::move(url)};
}

std::expected<std::string, std::string> authorization_code(const Login& login, std::string_view response) {
  std::map<std::string, std::string> given;
  for (const auto& [name, value] : transport::parse_query(response).value_or(Form())) {
    if (!given.emplace(name, value).second) return std::unexpected("the response repeats a parameter");
  }
  if (!transport::equal_in_constant_time(given["state"], login.state))
    return std::unexpected("the response belongs to another login");
  // RFC 9207. Not even the error of such a response is shown.
  if ((login.issuer_in_response || given.contains("iss")) && given["iss"] != login.issuer)
    return std::unexpected("the response is not from the provider that was asked");
  if (given.contains("error") || given["code"].empty())
    return std::unexpected("the provider refused: " + tame(given["error"] + " " + given["error_description"]));
  return given["code"];
}

Task<std::expected<Tokens, TokenError>> redeem(const Web& web, const Login& login, std::string code) {
  return request_tokens(web, login.token_endpoint, login.client,
                        {{"grant_type", "authorization_code"},
                         {"code", std::move(code)},
                         {"redirect_uri", login.redirect_uri},
                         {"code_verifier", login.verifier},
                         {"resource", login.resource}});
}

}  // namespace mcpgate::oauth
