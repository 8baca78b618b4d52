#include "proxy/upstream/http_wire.hpp"
#include "transport/url.hpp"

namespace mcpgate::upstream {
namespace {

using transport::Task;

constexpr std::size_t longest_refusal = std::size_t{64} << 10U;

// The transport of 2024-11-05: one GET stream brings every message, and first says where to POST.
class OldSseWire final : public HttpWire {
 public:
  using HttpWire::HttpWire;

  Task<> send(std::shared_ptr<Call> call, std::string text, transport::Headers headers) override {
    if (!std::exchange(started_, true)) transport::spawn(read_stream());
    while (endpoint_.empty() && !call->settled()) co_await wait_for(changed_, call->abort);
    if (call->settled()) co_return;

    headers.push_back({"Content-Type", "application/json"});
    const auto response = take_response(
        co_await request(
            {.method = "POST", .target = endpoint_, .headers = std::move(headers), .body = std::move(text)},
            call->abort),
        *call);
    if (!response) co_return;
    const std::optional<std::string> body = co_await read_body(*response, *call);
    if (!body || is_success(call->status)) co_return;
    call->session_forgotten = call->status == 404;
    call->fail(status_symptom(*response, *body));
    if (call->session_forgotten) connection_.retire();
  }

  Task<> close() override {
    stream_.abort.request();
    while (reading_) co_await changed_.wait();
  }

 private:
  Task<> read_stream() {
    reading_ = true;
    const transport::Headers accept = {{"Accept", std::string(transport::sse_media_type)}};
    if (const auto response = take_response(co_await request({.headers = accept}, stream_.abort), stream_)) {
      transport::SseParser parser = event_parser();
      if (is_event_stream(*response)) {
        co_await read_events(*response, parser, nullptr,
                             [this](const transport::SseEvent& event) { note_endpoint(event); });
      } else {
        stream_.fail(status_symptom(*response, (co_await response->read_all(longest_refusal)).value_or("")));
      }
    }
    reading_ = false;
    changed_.notify();
    connection_.wire_broke(stream_.symptom.value_or(Symptom{"closed its event stream"}));
  }

  void note_endpoint(const transport::SseEvent& event) {
    if (event.name != "endpoint" || !endpoint_.empty() || stream_.settled()) return;
    // Another origin would be sent this server's credentials.
    endpoint_ = transport::same_origin_target(server_.definition().url, event.data).value_or("");
    if (endpoint_.empty()) stream_.fail({"named an endpoint on another origin, which is refused"});
    changed_.notify();
  }

  Call stream_;
  bool started_ = false;
  bool reading_ = false;
  std::string endpoint_;
  transport::Wakeup changed_;
};

}  // namespace

std::unique_ptr<Wire> old_sse_wire(ServerState& server, Connection& connection) {
  return std::make_unique<OldSseWire>(server, connection);
}

}  // namespace mcpgate::upstream
