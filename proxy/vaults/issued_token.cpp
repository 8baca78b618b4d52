#include "proxy/vaults/issued_token.hpp"

#include "proxy/oauth/login.hpp"
#include "proxy/vaults/broker.hpp"

namespace mcpgate::vaults {

IssuedToken::IssuedToken(Broker& broker, config::Server server, std::string principal)
    : Renewing(broker.home()),
      broker_(broker),
      server_(std::move(server)),
      principal_(std::move(principal)),
      provider_{.token_endpoint = server_.auth.token_endpoint} {}

Renewing::Held IssuedToken::held() const {
  const std::scoped_lock lock(held_mutex_);
  return held_;
}

oauth::Form IssuedToken::grant() const {
  constexpr const char* access_token = "urn:ietf:params:oauth:token-type:access_token";
  const config::ServerAuth& auth = server_.auth;
  const std::string scope = oauth::join_scopes(auth.scopes);
  const bool on_behalf = auth.grant.empty() ? oauth::is_entra(provider_.token_endpoint) : auth.grant == "on_behalf_of";
  if (auth.type == config::ServerAuth::Type::token_exchange && on_behalf) {
    return {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
            {"requested_token_use", "on_behalf_of"},
            {"assertion", broker_.token_of_caller(principal_)},
            {"scope", scope.empty() && !auth.audience.empty() ? auth.audience + "/.default" : scope},
            {"resource", auth.resource}};
  }
  const std::string usual = auth.audience.empty() ? oauth::canonical_resource(server_.url) : "";
  oauth::Form form{{"scope", scope}, {"resource", oauth::resource_parameter(auth, provider_, usual)}};
  if (auth.type == config::ServerAuth::Type::client_credentials) {
    form.push_back({"grant_type", "client_credentials"});
    return form;
  }
  form.insert(form.end(), {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                           {"subject_token", broker_.token_of_caller(principal_)},
                           {"subject_token_type", access_token},
                           {"requested_token_type", access_token},
                           {"audience", auth.audience}});
  return form;
}

transport::Task<std::optional<oauth::TokenError>> IssuedToken::renew() {
  constexpr std::chrono::seconds usual_lifetime(300);
  const oauth::Web web = broker_.web_for(&server_);
  if (provider_.token_endpoint.empty()) {
    auto found = co_await oauth::provider_for(web, server_.auth);
    if (!found) co_return oauth::TokenError{.message = found.error()};
    provider_ = *std::move(found);
  }
  const oauth::Form form = grant();
  auto tokens = co_await oauth::request_tokens(web, provider_.token_endpoint,
                                               oauth::configured_client(server_.auth, provider_), form);
  if (tokens && std::ranges::any_of(form, [&](const auto& sent) { return sent.value == tokens->access_token; }))
    tokens = std::unexpected(oauth::TokenError{.status = 400, .message = "the provider gave back the caller's token"});
  const std::scoped_lock lock(held_mutex_);
  if (!tokens) {
    if (tokens.error().refused()) held_ = {};
    co_return tokens.error();
  }
  masking_ = broker_.secrets()->add({tokens->access_token});
  const store::Time now = store::now();
  held_ = {tokens->access_token, renewal_time(now, now + tokens->lifetime.value_or(usual_lifetime))};
  co_return std::nullopt;
}

}  // namespace mcpgate::vaults
