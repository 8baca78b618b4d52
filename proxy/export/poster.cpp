#include "proxy/export/poster.hpp"

#include <algorithm>
#include <ctime>

#include "proxy/store/labels.hpp"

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

transport::ClientTls tls_of(const config::Receiver& receiver) {
  return {receiver.ca_file, receiver.certificate_file, receiver.key_file};
}

Poster::Poster(config::Receiver receiver)
    : receiver_(std::move(receiver)), client_(transport::HttpClient::create(receiver_.url, tls_of(receiver_))) {}

transport::Task<Posted> Poster::post(transport::ClientRequest request, transport::Cancellation& cancellation) {
  constexpr auto time_limit = std::chrono::seconds(30);
  constexpr std::size_t largest_reply = 64 * 1024;
  if (!client_) co_return Posted{.setback = {client_.error()}};
  if (cancellation.requested()) co_return Posted{.setback = {"cancelled"}};
  request.method = "POST";
  for (const auto& [name, value] : receiver_.headers) {
    std::erase_if(request.headers, [&](const auto& own) { return transport::equal_ignoring_case(own.name, name); });
    request.headers.push_back({name, value});
  }
  cookies_.add_to(request.headers);

  transport::Cancellation attempt;
  transport::Timer timer;
  timer.start(time_limit, [&attempt] { attempt.request(); });
  cancellation.set_handler([&attempt] { attempt.request(); });
  const auto response = co_await (*client_)->send(std::move(request), attempt);
  Posted posted;
  if (response) {
    posted.status = (*response)->status();
    cookies_.take_from((*response)->headers());
    posted.setback = {"the receiver answered with status " + std::to_string(posted.status),
                      retry_after(std::string((*response)->headers()["retry-after"]))};
    const auto body = co_await (*response)->read_all(largest_reply);
    posted.body = json::Document::parse(body.value_or("")).value_or(json::Document());
  } else {
    posted.setback.message = attempt.requested() ? "the receiver did not answer in time" : response.error().message;
  }
  cancellation.clear_handler();
  co_return posted;
}

}  // namespace mcpgate::exports
