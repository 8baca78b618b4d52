#include "proxy/upstream/http_wire.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mcpgate::upstream {
namespace {

// 302 and 303 also follow a POST that was carried out, and a 5xx may come from a proxy that lost the answer.
bool proves_not_run(int status) { return status / 100 == 4 || status == 301 || status == 307 || status == 308; }

// Stands for the reply to a request that was not sent, for want of a token.
class Unauthorized final : public transport::Response {
 public:
  [[nodiscard]] int status() const override { return 401; }
  [[nodiscard]] const transport::ReceivedHeaders& headers() const override { return headers_; }
  transport::Task<std::expected<std::string_view, transport::HttpError>> read_some() override { co_return ""; }
  transport::Task<std::expected<std::string, transport::HttpError>> read_all(std::size_t /*limit*/) override {
    co_return "";
  }
  void release() override {}

 private:
  transport::ReceivedHeaders headers_;
};

transport::ClientRequest with_token(transport::ClientRequest request, const std::string& token) {
  if (token.empty()) return request;
  std::erase_if(request.headers, [](const transport::Header& header) {
    return transport::equal_ignoring_case(header.name, "Authorization");
  });
  request.headers.push_back({"Authorization", "Bearer " + token});
  return request;
}

}  // namespace

transport::Task<HttpWire::Sent> HttpWire::request(transport::ClientRequest request, transport::Cancellation& abort) {
  for (const auto& configured : server_.definition().headers) {
    const auto is_it = [&](const transport::Header& set) {
      return transport::equal_ignoring_case(set.name, configured.first);
    };
    if (std::ranges::none_of(request.headers, is_it)) request.headers.push_back({configured.first, configured.second});
  }
  if (server_.credential() != nullptr) return request_with_token(std::move(request), abort);
  return (*server_.http())->send(std::move(request), abort);
}

transport::Task<HttpWire::Sent> HttpWire::request_with_token(transport::ClientRequest request,
                                                             transport::Cancellation& abort) {
  Credential& credential = *server_.credential();
  transport::HttpClient& http = **server_.http();
  const std::optional<std::string> token = co_await credential.token({});
  if (!token) co_return std::make_unique<Unauthorized>();
  Sent sent = co_await http.send(with_token(request, *token), abort);
  // A 401 proves that nothing ran, so even a tool call may go once more.
  if (sent && (*sent)->status() == 401) {
    if (const auto renewed = co_await credential.token(*token); renewed && renewed != token) {
      sent->reset();
      sent = co_await http.send(with_token(std::move(request), *renewed), abort);
    }
  }
  if (sent && ((*sent)->status() == 401 || (*sent)->status() == 403))
    credential.note_refusal((*sent)->status(), (*sent)->headers().joined("WWW-Authenticate"));
  co_return sent;
}

std::unique_ptr<transport::Response> HttpWire::take_response(Sent sent, Call& call) {
  if (!sent) {
    call.may_have_run = sent.error().may_have_arrived;
    call.fail({fmt::format("{}: {}", call.may_have_run ? "broke off without an answer" : "cannot be reached",
                           server_.excerpt(sent.error().message))});
    return nullptr;
  }
  call.status = (*sent)->status();
  call.may_have_run = !proves_not_run(call.status);
  return *std::move(sent);
}

transport::Task<std::optional<std::string>> HttpWire::read_body(transport::Response& response, Call& call) {
  transport::ByteBudget::Lease lease(server_.budget());
  std::string body;
  for (;;) {
    const auto piece = co_await response.read_some();
    if (!piece) {
      call.fail({"broke off in the middle of its answer: " + server_.excerpt(piece.error().message)});
      co_return std::nullopt;
    }
    if (piece->empty()) co_return body;
    const std::size_t size = body.size() + piece->size();
    if (size > server_.limits().message_bytes || !lease.resize(size)) {
      connection_.receive_oversized({}, {}, &call);
      co_return std::nullopt;
    }
    body += *piece;
  }
}

transport::Task<> HttpWire::read_events(transport::Response& response, transport::SseParser& parser,
                                        std::function<bool(transport::SseEvent&)> on_event) {
  for (;;) {
    const auto piece = co_await response.read_some();
    if (!piece || piece->empty()) co_return;
    bool wanted = true;
    for (transport::SseEvent& event : parser.feed(*piece)) wanted = on_event(event) && wanted;
    if (!wanted) co_return;
  }
}

void HttpWire::deliver(transport::SseEvent& event, Call* carrier) {
  if (event.name != "message" || event.data.empty()) return;
  if (event.too_large) return connection_.receive_oversized(event.data, {}, carrier);
  connection_.receive(std::move(event.data), carrier);
}

Symptom HttpWire::status_symptom(int status, std::string_view body) const {
  // The body of a refusal may quote the credential, and a redirect's target may hold one.
  if (status == 401 || status == 403) {
    if (const Credential* credential = server_.credential()) return {credential->advice(status), Cause::authentication};
    return {fmt::format("refused the gateway's credentials (HTTP {})", status), Cause::authentication};
  }
  if (status / 100 == 3) {
    return {fmt::format("answered with a redirect (HTTP {}), which is not followed: configure the final URL", status)};
  }
  return {fmt::format("answered HTTP {} without an MCP reply{}{}", status, body.empty() ? "" : ": ",
                      server_.excerpt(body))};
}

bool HttpWire::is_event_stream(const transport::Response& response) {
  return is_success(response.status()) && response.headers().has_media_type(transport::sse_media_type);
}

}  // namespace mcpgate::upstream
