#include "proxy/oauth/web.hpp"

#include <algorithm>

#include "policy/auto/url.hpp"

namespace mcpgate::oauth {
namespace {

constexpr auto time_limit = std::chrono::seconds(10);
constexpr std::size_t size_limit = std::size_t{1} << 20U;

}  // namespace

std::string encode_form(const Form& form) {
  std::string text;
  for (const auto& [name, value] : form) {
    if (value.empty()) continue;
    text.append(text.empty() ? "" : "&").append(transport::percent_encode(name)).append("=");
    text += transport::percent_encode(value);
  }
  return text;
}

std::string with_query(std::string_view url, const Form& form) {
  url = url.substr(0, url.find('#'));
  return std::string(url) + (url.contains('?') ? "&" : "?") + encode_form(form);
}

std::string tame(std::string_view text) {
  std::string shown(text.substr(0, 200));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return shown;
}

transport::Task<std::expected<Answer, std::string>> Web::send(std::string url, transport::ClientRequest request,
                                                              bool head_only) const {
  if (const auto allowed = guard.check(url); !allowed)
    co_return std::unexpected("an address was refused: " + allowed.error());
  const auto client = transport::HttpClient::create(
      url, tls, nullptr, [guard = guard, url](std::string_view address) { return guard.admits(url, address); });
  if (!client) co_return std::unexpected(client.error());

  transport::Cancellation give_up;
  transport::Timer timer;
  timer.start(time_limit, [&] { give_up.request(); });
  const auto failed = [&](const transport::HttpError& error) {
    return std::unexpected(policy::url_host(url).value_or("") + ": " +
                           (give_up.requested() ? "no answer within 10 s" : error.message));
  };
  const auto response = co_await (*client)->send(std::move(request), give_up);
  if (!response) co_return failed(response.error());
  Answer answer{.status = (*response)->status(), .content_type = std::string((*response)->headers()["Content-Type"])};
  answer.challenge = (*response)->headers().joined("WWW-Authenticate");
  if (head_only) co_return answer;
  auto body = co_await (*response)->read_all(size_limit);
  if (!body) co_return failed(body.error());
  answer.body = *std::move(body);
  co_return answer;
}

transport::Task<std::expected<Answer, std::string>> Web::get(std::string url) const {
  return send(std::move(url), {.headers = {{"Accept", "application/json"}}});
}

}  // namespace mcpgate::oauth
