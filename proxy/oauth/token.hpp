#pragma once

#include <chrono>
#include <optional>

#include "proxy/oauth/web.hpp"

namespace mcpgate::oauth {

// The gateway as a provider knows it: the OAuth client that asks at the token endpoint.
struct Registration {
  std::string id;
  std::string secret;
  // "none", "client_secret_basic" or "client_secret_post". Empty: basic if there is a secret.
  std::string method;
};

struct Tokens {
  std::string access_token;  // safe to put in a header
  std::string refresh_token;
  std::string id_token;
  std::string scope;
  std::optional<std::chrono::seconds> lifetime;
};

struct TokenError {
  int status = 0;       // 0: there was no answer
  std::string code;     // such as invalid_grant
  std::string message;  // holds none of the provider's free text, which may quote a secret
  // Whether the provider said no, so that asking again the same way is useless.
  [[nodiscard]] bool refused() const { return status == 400 || status == 401 || status == 403; }
};

// Whether the token is visible ASCII, and at most 16 KiB long.
bool is_sendable_token(std::string_view token);

// `form` has the grant_type and its parameters. `web` must outlive the task.
transport::Task<std::expected<Tokens, TokenError>> request_tokens(const Web& web, std::string endpoint,
                                                                  Registration client, Form form);

}  // namespace mcpgate::oauth
