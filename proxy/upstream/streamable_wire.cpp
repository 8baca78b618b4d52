#include <algorithm>

#include "mcp/key_case.hpp"
#include "proxy/upstream/http_wire.hpp"

namespace mcpgate::upstream {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr auto wait_for_listening = 500ms;
constexpr auto wait_for_goodbye = 2s;
constexpr auto wait_after_acceptance = 3s;
constexpr unsigned resume_attempts = 3;

// How far a stream was read, across the connections that carried it.
struct Position {
  std::string last_event_id;
  std::optional<transport::Duration> retry;

  void advance(const transport::SseParser& parser) {
    if (!parser.last_event_id().empty()) last_event_id = parser.last_event_id();
    if (parser.retry()) retry = std::clamp<std::chrono::milliseconds>(*parser.retry(), 10ms, 1h);
  }
};

// A 404 means that the session is unknown, unless it plainly answers the request.
bool answers_despite_404(const std::string& body) {
  const auto document = json::Document::parse(body, {.allow_duplicate_keys = true});
  return document && ((*document)["result"] || (*document)["error"]["code"].integer() == mcp::code::method_not_found);
}

class StreamableWire final : public HttpWire {
 public:
  using HttpWire::HttpWire;

  Task<> send(std::shared_ptr<Call> call, std::string text, transport::Headers headers) override {
    constexpr std::size_t usual_headers = 5;
    headers.reserve(headers.size() + usual_headers);
    headers.push_back({"Content-Type", "application/json"});
    headers.push_back({"Accept", "application/json, text/event-stream"});
    add_session(headers);
    auto response = take_response(
        co_await request({.method = "POST", .headers = std::move(headers), .body = std::move(text)}, call->abort),
        *call);
    if (!response) co_return;
    if (is_success(call->status) && (call->method == "initialize" || is_legacy())) {
      // As in the SDKs, a server may name the session late, or rename it.
      if (const std::string_view id = response->headers()["Mcp-Session-Id"]; !id.empty()) session_ = id;
    }

    if (!call->awaits_reply && is_success(call->status)) {
      response->release();
    } else if (call->status == 202 && listening_) {
      response->release();
      co_await await_on_listening_stream(*call);
    } else if (is_event_stream(*response)) {
      co_await follow(call, std::move(response));
    } else if (std::optional<std::string> body = co_await read_body(*response, *call)) {
      if (!is_success(call->status)) co_return settle_refusal(*call, *response, *std::move(body));
      if (!body->empty()) co_await connection_.receive_in_order(*std::move(body), call.get());
      if (!call->settled()) call->fail(status_symptom(*response, call->stray_body));
    }
  }

  void set_revision(mcp::Revision revision) override { revision_ = revision; }

  Task<> listen() override {
    listening_ = true;
    transport::spawn(keep_listening());
    // The wait for the stream is short, since some servers send no head before their first event.
    if (listening_) co_await listening_changed_.wait_until(transport::Clock::now() + wait_for_listening);
  }

  Task<> close() override {
    stop_listening_.request();
    while (listening_) co_await listening_changed_.wait();
    if (session_.empty() || session_over_) co_return;
    Deadline deadline(wait_for_goodbye);
    transport::Headers headers;
    add_session(headers);
    const Sent sent = co_await request({.method = "DELETE", .headers = std::move(headers)}, deadline.interrupt());
    if (!sent) server_.log("session not ended", sent.error().message);
  }

 private:
  [[nodiscard]] bool is_legacy() const { return revision_ && !mcp::is_modern(*revision_); }

  void add_session(transport::Headers& headers) const {
    if (!session_.empty()) headers.push_back({"Mcp-Session-Id", session_});
    if (is_legacy()) {
      headers.push_back({"MCP-Protocol-Version", std::string(mcp::name_of(*revision_))});
    }
  }

  void end_session() {
    session_over_ = true;
    connection_.retire();
  }

  // A server may accept a request, and answer it on the GET stream. Until it has done so once, the wait is short.
  Task<> await_on_listening_stream(Call& call) {
    if (!answers_on_listening_stream_)
      call.fail_unless_answered(wait_after_acceptance, {"answered HTTP 202 without an MCP reply"});
    while (!call.settled()) co_await call.changed.wait();
    if (call.reply) answers_on_listening_stream_ = true;
  }

  void settle_refusal(Call& call, const transport::Response& response, std::string body) {
    if (connection_.greeting() && redirect_target(response)) {
      call.session_forgotten = true;
      call.fail(status_symptom(response, body));
      return connection_.retire();
    }
    if (!session_.empty() && call.status == 404 && !answers_despite_404(body)) {
      call.session_forgotten = true;
      call.fail({"has forgotten its session (HTTP 404)"});
      return end_session();
    }
    Symptom symptom = status_symptom(response, body);
    // Many servers answer so for a session that they lost, but only a 404 is proof.
    if (!session_.empty() && call.status == 400 && mcp::fold_case(body).contains(mcp::fold_case("session"))) {
      connection_.retire();
    } else if (symptom.cause != Cause::authentication && call.status >= 400 && body.starts_with('{') &&
               body.size() < transport::Workers::large_to_scan) {
      connection_.receive(std::move(body), &call);
    }
    call.fail(std::move(symptom));
  }

  Task<Sent> get_stream(const Position& position, transport::Cancellation& abort) {
    transport::Headers headers = {{"Accept", std::string(transport::sse_media_type)}};
    add_session(headers);
    if (!position.last_event_id.empty()) headers.push_back({"Last-Event-ID", position.last_event_id});
    return request({.method = "GET", .headers = std::move(headers)}, abort);
  }

  // Reads a request's stream up to the reply. A stream that breaks is resumed; the request is never sent again.
  Task<> follow(const std::shared_ptr<Call>& call, std::unique_ptr<transport::Response> response) {
    Position position;
    while (response) {
      transport::SseParser parser = event_parser();
      co_await read_events(*response, parser, call.get(), [&call](const transport::SseEvent& event) {
        if (event.name != "endpoint") return;
        call->status = 405;  // an old server that takes any method for a GET
        call->fail({"speaks the old HTTP+SSE transport"});
      });
      if (call->reply) response->release();
      if (call->settled()) co_return;
      position.advance(parser);
      response.reset();
      if (position.retry && !position.last_event_id.empty() && call->peer) {
        call->peer->poll_later(*position.retry, [waiting = std::weak_ptr(call)] {
          if (const std::shared_ptr<Call> alive = waiting.lock()) {
            alive->poll_now = true;
            alive->changed.notify();
          }
        });
      }
      response = co_await resume(*call, position);
    }
    call->fail({"closed its stream without an answer"});
  }

  Task<std::unique_ptr<transport::Response>> resume(Call& call, const Position& position) {
    if (position.last_event_id.empty() || (revision_ && mcp::is_modern(*revision_))) co_return nullptr;
    for (unsigned attempt = 1; attempt <= resume_attempts; ++attempt) {
      const transport::Clock::time_point due = transport::Clock::now() + position.retry.value_or(backoff(attempt));
      while (!call.settled() && !std::exchange(call.poll_now, false) && transport::Clock::now() < due)
        co_await call.changed.wait_until(due);
      if (call.settled()) break;
      Sent sent = co_await get_stream(position, call.abort);
      if (sent && is_event_stream(**sent)) co_return *std::move(sent);
      if (sent && !is_passing((*sent)->status())) break;
    }
    co_return nullptr;
  }

  static bool is_passing(int status) { return status >= 500 || status == 409 || status == 429; }

  Task<> keep_listening() {
    Position position;
    bool worked = false;
    for (unsigned failures = 0; !stop_listening_.requested();) {
      const transport::Clock::time_point start = transport::Clock::now();
      if (const Sent sent = co_await get_stream(position, stop_listening_); sent && is_event_stream(**sent)) {
        cookies_.take_from((*sent)->headers());
        listening_changed_.notify();
        worked = true;
        transport::SseParser parser = event_parser();
        co_await read_events(**sent, parser, nullptr);
        position.advance(parser);
        if (parser.retry() || transport::Clock::now() - start > 10s) failures = 0;
      } else if (sent && !is_passing((*sent)->status())) {
        // A server that never had this stream may say 404 as well.
        if (worked && (*sent)->status() == 404 && !session_.empty()) end_session();
        if (worked && (*sent)->status() == 400 && position.last_event_id.empty()) connection_.retire();
        if (std::exchange(position.last_event_id, {}).empty() || session_over_) break;
      }
      const transport::Duration delay = backoff(++failures);
      co_await pause_for(
          failures == 1 ? position.retry.value_or(delay) : std::max(position.retry.value_or(delay), delay),
          stop_listening_);
    }
    listening_ = false;
    listening_changed_.notify();
  }

  std::string session_;
  bool session_over_ = false;
  std::optional<mcp::Revision> revision_;
  bool listening_ = false;
  bool answers_on_listening_stream_ = false;
  transport::Wakeup listening_changed_;
  transport::Cancellation stop_listening_;
};

}  // namespace

std::unique_ptr<Wire> streamable_wire(ServerState& server, Connection& connection) {
  return std::make_unique<StreamableWire>(server, connection);
}

}  // namespace mcpgate::upstream
