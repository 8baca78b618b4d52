#pragma once

#include <functional>

#include "proxy/upstream/connection.hpp"
#include "transport/cookie_jar.hpp"
#include "transport/sse.hpp"

namespace mcpgate::upstream {

// What the two HTTP transports have in common.
class HttpWire : public Wire {
 public:
  HttpWire(ServerState& server, Connection& connection) : server_(server), connection_(connection) {}

 protected:
  using Sent = std::expected<std::unique_ptr<transport::Response>, transport::HttpError>;

  // Adds the token, the server's cookies and the configured headers, except those that the protocol has set.
  transport::Task<Sent> request(transport::ClientRequest request, transport::Cancellation& abort);
  // The response, with its status noted in the call; or null, with the call failed.
  std::unique_ptr<transport::Response> take_response(Sent sent, Call& call);
  // Fails the call if the body is cut off or too large.
  transport::Task<std::optional<std::string>> read_body(transport::Response& response, Call& call);
  [[nodiscard]] transport::SseParser event_parser() const {
    return transport::SseParser(server_.limits().message_bytes, transport::ByteBudget::Lease(server_.budget()));
  }
  // Delivers the stream's messages until it ends or `carrier` is settled. `on_event` sees every event first.
  transport::Task<> read_events(transport::Response& response, transport::SseParser& parser, Call* carrier,
                                std::function<void(const transport::SseEvent&)> on_event = {});

  // For a response that is no MCP reply: its status, and what the server said with it.
  [[nodiscard]] Symptom status_symptom(const transport::Response& response, std::string_view body) const;
  // Where a redirect leads, if the request may go there as it is: on the same origin, which its credentials are for.
  [[nodiscard]] std::optional<std::string> redirect_target(const transport::Response& response) const;
  static bool is_success(int status) { return status / 100 == 2; }
  static bool is_event_stream(const transport::Response& response);

  ServerState& server_;
  Connection& connection_;
  // Each connection has its own, so that no cookie passes from one caller to another.
  transport::CookieJar cookies_;

 private:
  transport::Task<Sent> request_following_redirects(transport::ClientRequest request, transport::Cancellation& abort);
  transport::Task<Sent> request_once(transport::ClientRequest request, transport::Cancellation& abort);
  transport::Task<Sent> request_with_token(transport::ClientRequest request, transport::Cancellation& abort);
  [[nodiscard]] Symptom refusal_symptom(const transport::Response& response, const std::string& words) const;

  std::string moved_to_;  // the path and query that stand in for those of the configured URL
};

// The statuses with which a server says that it does not speak this transport or era.
constexpr bool is_rejection(int status) { return status == 400 || status == 404 || status == 405; }

}  // namespace mcpgate::upstream
