#include "proxy/oauth/token.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "transport/crypto.hpp"

namespace mcpgate::oauth {
namespace {

// Some providers send the number as a string.
std::optional<std::chrono::seconds> lifetime_of(json::Value value) {
  constexpr std::int64_t decade = std::int64_t{3650} * 86400;
  const std::string_view digits = value.is_string() ? value.string() : value.raw();
  std::int64_t seconds = 0;
  if (std::from_chars(digits.begin(), digits.end(), seconds).ec != std::errc() || seconds <= 0) return {};
  return std::chrono::seconds(std::min(seconds, decade));
}

TokenError error_of(const Answer& answer) {
  std::string code(answer.json["error"].string());
  if (code.size() > 40 || code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") != std::string::npos) code.clear();
  // GitHub reports a refusal with 200.
  return {.status = answer.status == 200 && !code.empty() ? 400 : answer.status,
          .code = code,
          .message = fmt::format("the token endpoint answered HTTP {} ({})", answer.status,
                                 code.empty() ? "no usable token" : code)};
}

}  // namespace

bool is_sendable_token(std::string_view token) {
  return !token.empty() && token.size() <= 16384 &&
         std::ranges::all_of(token, [](unsigned char byte) { return byte > ' ' && byte <= '~'; });
}

transport::Task<std::expected<Tokens, TokenError>> request_tokens(const Web& web, std::string endpoint,
                                                                  Registration client, Form form) {
  transport::ClientRequest request{
      .method = "POST",
      .headers = {{"Content-Type", "application/x-www-form-urlencoded"}, {"Accept", "application/json"}}};
  if (client.secret.empty() || client.method == "none") {
    form.push_back({"client_id", client.id});
  } else if (client.method == "client_secret_post") {
    form.push_back({"client_id", client.id});
    form.push_back({"client_secret", client.secret});
  } else {
    const std::string pair = transport::percent_encode(client.id) + ":" + transport::percent_encode(client.secret);
    request.headers.push_back({"Authorization", "Basic " + transport::to_base64(pair)});
  }
  request.body = encode_form(form);

  const auto answer = co_await web.send(std::move(endpoint), std::move(request));
  if (!answer) co_return std::unexpected(TokenError{.message = answer.error()});
  const json::Document& body = answer->json;
  if (answer->status != 200 || !is_sendable_token(body["access_token"].string()))
    co_return std::unexpected(error_of(*answer));
  co_return Tokens{.access_token = std::string(body["access_token"].string()),
                   .refresh_token = std::string(body["refresh_token"].string()),
                   .id_token = std::string(body["id_token"].string()),
                   .scope = std::string(body["scope"].string()),
                   .lifetime = lifetime_of(body["expires_in"])};
}

}  // namespace mcpgate::oauth
