#pragma once

#include <functional>

#include "proxy/upstream/connection.hpp"
#include "transport/sse.hpp"

namespace mcpgate::upstream {

// What the two HTTP transports have in common.
class HttpWire : public Wire {
 public:
  HttpWire(ServerState& server, Connection& connection) : server_(server), connection_(connection) {}

 protected:
  using Sent = std::expected<std::unique_ptr<transport::Response>, transport::HttpError>;

  // Adds the configured headers, except those that the protocol has set, and the token.
  transport::Task<Sent> request(transport::ClientRequest request, transport::Cancellation& abort);
  // The response, with its status noted in the call; or null, with the call failed.
  std::unique_ptr<transport::Response> take_response(Sent sent, Call& call);
  // Fails the call if the body is cut off or too large.
  transport::Task<std::optional<std::string>> read_body(transport::Response& response, Call& call);
  [[nodiscard]] transport::SseParser event_parser() const {
    return transport::SseParser(server_.limits().message_bytes, transport::ByteBudget::Lease(server_.budget()));
  }
  // Until the stream ends, or `on_event` returns false.
  static transport::Task<> read_events(transport::Response& response, transport::SseParser& parser,
                                       std::function<bool(transport::SseEvent&)> on_event);
  void deliver(transport::SseEvent& event, Call* carrier);

  [[nodiscard]] Symptom status_symptom(int status, std::string_view body) const;
  static bool is_success(int status) { return status / 100 == 2; }
  static bool is_event_stream(const transport::Response& response);

  ServerState& server_;
  Connection& connection_;

 private:
  transport::Task<Sent> request_with_token(transport::ClientRequest request, transport::Cancellation& abort);
};

// The statuses with which a server says that it does not speak this transport or era.
constexpr bool is_rejection(int status) { return status == 400 || status == 404 || status == 405; }

}  // namespace mcpgate::upstream
