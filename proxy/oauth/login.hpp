#pragma once

#include "proxy/oauth/resource.hpp"
#include "proxy/oauth/server_provider.hpp"

// The gateway as an OAuth client: how it gets tokens for servers, and for people who sign in to it. A *resource* is a
// server that wants a token (resource.hpp), a *provider* issues tokens (provider.hpp, server_provider.hpp), and a
// *registration* is the gateway's client at a provider (token.hpp). Every request goes through `Web`, which keeps an
// address that another party has named off private networks. This folder stores nothing; vaults keeps the tokens.
//
// A login is the authorization code flow of the MCP specification, in three steps: `begin_login` finds the provider
// and gives the address for a browser, `authorization_code` checks what the browser brings back, and `redeem` trades
// the code for tokens.
namespace mcpgate::oauth {

struct LoginWish {
  std::string redirect_uri;
  Challenge challenge;         // the server's last refusal, if one is known
  std::string more_scopes;     // separated by spaces
  std::string earlier_issuer;  // of the login that this one replaces
  std::string earlier_scopes;
};

// A login that waits for the browser. It holds secrets.
struct Login {
  std::string state;
  std::string verifier;
  std::string redirect_uri;
  std::string issuer;  // empty: the config names the endpoints, and no issuer
  bool issuer_in_response = false;
  std::string token_endpoint;
  std::string resource;
  std::string scope;
  Registration client;

  [[nodiscard]] std::string text() const;
  static Login from(std::string_view text);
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

// Joins lists of scopes that are separated by spaces, with each scope once and in order.
std::string join_scopes(const std::vector<std::string>& lists);

}  // namespace mcpgate::oauth
