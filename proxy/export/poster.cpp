#include "proxy/export/poster.hpp"

#include <algorithm>
#include <ctime>

#include "proxy/store/labels.hpp"
#include "transport/fetch.hpp"

namespace mcpgate::exports {
namespace {

// Seconds or a date.
transport::Duration retry_after(const std::string& value) {
  constexpr std::int64_t longest_seconds = 3600;
  std::int64_t seconds = store::parse_decimal(value).value_or(0);
  if (std::tm date{}; ::strptime(value.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) != nullptr)
    seconds = ::timegm(&date) - std::time(nullptr);
  return std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, longest_seconds));
}

}  // namespace

Poster::Poster(config::Receiver receiver)
    : receiver_(std::move(receiver)), client_(transport::HttpClient::create(receiver_.url, tls_of(receiver_))) {}

transport::Task<Posted> Poster::post(transport::ClientRequest request, transport::Cancellation& cancellation) {
  constexpr auto time_limit = std::chrono::seconds(30);
  constexpr std::size_t largest_reply = 64 * 1024;
  if (!client_) co_return Posted{.setback = {client_.error()}};
  request.method = "POST";
  config::add_headers(receiver_, request);
  const auto answer =
      co_await transport::fetch(**client_, std::move(request), {time_limit, largest_reply, &cancellation, &cookies_});
  if (!answer) co_return Posted{.setback = {answer.error()}};
  co_return Posted{
      answer->status,
      json::Document::parse(answer->body.value_or("")).value_or(json::Document()),
      {"the receiver answered with status " + std::to_string(answer->status), retry_after(answer->retry_after)}};
}

}  // namespace mcpgate::exports
