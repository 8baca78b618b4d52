#pragma once

#include "proxy/oauth/provider.hpp"
#include "proxy/oauth/resource.hpp"
#include "proxy/oauth/token.hpp"

// The authorization code flow of the MCP specification, as a client.
namespace mcpgate::oauth {

// Where an http URL on loopback, with a port, listens; nothing for any other URL.
std::optional<config::Address> loopback_address(std::string_view redirect_uri);

struct LoginWish {
  std::string redirect_uri;
  Challenge challenge;         // the server's last refusal, if one is known
  std::string more_scopes;     // separated by spaces
  std::string earlier_issuer;  // of the link that this one replaces
  std::string earlier_scopes;
};

// A login that waits for the browser. It holds secrets.
struct Login {
  std::string state;
  std::string verifier;
  std::string redirect_uri;
  std::string issuer;
  bool issuer_in_response = false;
  std::string token_endpoint;
  std::string resource;
  std::string scope;
  Registration client;

  [[nodiscard]] std::string text() const;
  static Login from(json::Value text);
};

struct BegunLogin {
  Login login;
  std::string authorization_url;
};

transport::Task<std::expected<BegunLogin, std::string>> begin_login(const Web& web, const config::Server& server,
                                                                    LoginWish wish);
// The code in the query with which the browser came back, if that answers this login and is from its provider.
std::expected<std::string, std::string> authorization_code(const Login& login, std::string_view response);
transport::Task<std::expected<Tokens, TokenError>> redeem(const Web& web, const Login& login, std::string code);

// The client that the config registers, using a method that the provider has.
Registration configured_client(const config::ServerAuth& auth, const Provider& provider);
// Each word once, in order.
std::string join_scopes(const std::vector<std::string>& lists);

}  // namespace mcpgate::oauth
