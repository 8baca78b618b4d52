#include "proxy/upstream/listening.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/upstream/outgoing.hpp"

namespace mcpgate::upstream {

using namespace std::chrono_literals;
using transport::Clock;

std::shared_ptr<Listening> Listening::start(std::shared_ptr<Connection> connection, const Uris& uris) {
  json::Object wanted;
  for (const std::string list : {"tools", "prompts", "resources"}) {
    if (connection->greeting()->capabilities[list]["listChanged"].is_true()) wanted.boolean(list + "ListChanged", true);
  }
  if (!uris.empty()) wanted.raw("resourceSubscriptions", json::string_array(std::vector(uris.begin(), uris.end())));
  const std::string filter = wanted.take();
  if (filter == "{}") return nullptr;
  auto self = std::make_shared<Listening>();
  transport::spawn(
      run(self, std::move(connection), json::Document::trusted(json::Object().raw("notifications", filter).take())));
  return self;
}

transport::Task<> Listening::run(std::shared_ptr<Listening> self, std::shared_ptr<Connection> connection,
                                 json::Document params) {
  const Request request{.method = listen_method, .params = params.root()};
  for (unsigned failures = 0; connection->usable() && !self->deadline_.stopped();) {
    // Changes in the gap were missed.
    if (failures > 0) connection->link().tools_may_have_changed();
    const Clock::time_point start = Clock::now();
    const std::shared_ptr<Call> call = connection->begin(listen_method);
    call->peer = self;
    co_await connection->exchange(call, modern_request_text(request, call->id, connection->link().profile()),
                                  modern_headers(request), self->deadline_);
    if (call->reply && call->reply->is_error && !self->answered_) {
      self->refusal_ = call->reply;
      break;
    }
    self->settle();
    if (Clock::now() - start > 10s) failures = 0;
    co_await connection->pause(backoff(++failures), self->deadline_);
  }
  self->settle();
}

transport::Task<> Listening::answered() {
  const Clock::time_point until = Clock::now() + 2s;
  while (!answered_ && Clock::now() < until) co_await changed_.wait_until(until);
}

void Listening::stop() { deadline_.stop({"is no longer listened to", Cause::cancelled}); }

void Listening::settle() {
  answered_ = true;
  changed_.notify();
}

void Listening::notify(std::string_view /*method*/, std::string_view /*params*/) { settle(); }

transport::Task<std::expected<std::string, std::string>> Listening::provide(std::string /*input_requests*/,
                                                                            transport::Cancellation& /*withdrawn*/) {
  co_return "{}";
}

}  // namespace mcpgate::upstream
