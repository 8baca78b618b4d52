// What a connection does with the messages that its server sends.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "mcp/json/footprint.hpp"
#include "mcp/json/writer.hpp"
#include "proxy/upstream/connection.hpp"

namespace mcpgate::upstream {
namespace {

constexpr std::size_t most_questions = 256;
constexpr std::size_t most_task_tokens = 1024;
constexpr std::string_view question_key = "request";

// The ends of a message, saved without an allocation before the parser takes it.
class Ends {
 public:
  explicit Ends(std::string_view text) : size_(text.copy(head_.data(), head_.size())), whole_(size_ == text.size()) {
    text.copy(tail_.data(), size_, text.size() - size_);
  }
  [[nodiscard]] std::string_view head() const { return {head_.data(), size_}; }
  [[nodiscard]] std::string_view tail() const { return {tail_.data(), size_}; }
  // A secret that the cut splits would escape the mask, so the last word goes.
  [[nodiscard]] std::string_view whole_words() const {
    return whole_ ? head() : head().substr(0, head().find_last_of(" \t") + 1);
  }

 private:
  std::array<char, 256> head_{};
  std::array<char, 256> tail_{};
  std::size_t size_;
  bool whole_;
};

bool is_change(std::string_view method) {
  return method.ends_with("/list_changed") || method == "notifications/resources/updated";
}

std::string without_subscription_id(json::Value params) {
  const std::string meta = json::splice(params["_meta"], {{mcp::meta::subscription_id, {}}});
  const std::string rest = json::splice(params, {{"_meta", meta == "{}" ? std::string_view() : meta}});
  return rest == "{}" ? std::string() : rest;
}

}  // namespace

bool declares(std::string_view capabilities, std::string_view method) {
  const bool known = method == "sampling/createMessage" || method == "elicitation/create" || method == "roots/list" ||
                     method.starts_with("tasks/");
  return known && json::Document::trusted(std::string(capabilities))[method.substr(0, method.find('/'))].is_object();
}

void Connection::receive(std::string text, Call* carrier) {
  if (closed_) return;
  const Ends ends(text);
  transport::ByteBudget::Lease lease(server_->budget());
  if (!lease.resize(text.size() + json::node_bytes(text))) return receive_oversized(ends.head(), ends.tail(), carrier);
  const std::size_t depth = server_->limits().json_depth;
  const auto document = json::Document::parse(std::move(text), {.max_depth = depth, .allow_duplicate_keys = true});
  if (!document) {
    const Skimmed found = skim(ends.head(), ends.tail());
    if (!found.has_version) server_->log("output", ends.whole_words());
    take_unreadable(found,
                    document.error().cause == json::ParseError::Cause::too_deep
                        ? Symptom{fmt::format("sent a reply nested deeper than {} levels", depth), Cause::too_large}
                        : Symptom{"sent a reply that is not JSON: " + server_->excerpt(document.error().message)},
                    carrier);
  } else if (document->root().is_array()) {
    for (const json::Value element : document->root().elements()) take(*document, element, carrier);
  } else {
    take(*document, document->root(), carrier);
  }
}

void Connection::receive_oversized(std::string_view head, std::string_view tail, Call* carrier) {
  server_->log("output", "a message was too large, and was dropped");
  take_unreadable(skim(head, tail),
                  {fmt::format("sent a reply that is too large (the limit is {} bytes, if that much memory is free)",
                               server_->limits().message_bytes.load()),
                   Cause::too_large},
                  carrier);
}

void Connection::take_unreadable(const Skimmed& found, Symptom symptom, Call* carrier) {
  if (found.has_method) {
    const std::string id = found.id ? std::to_string(*found.id) : found.quoted_id;
    if (id.empty() || !found.has_version || modern()) return;
    return post(
        mcp::response_text(id, mcp::Reply::error(mcp::code::invalid_request, "The gateway cannot read this request")));
  }
  if (carrier != nullptr) {
    // Anything else is a stream's keep-alive, or a page that the wire will tell by its status.
    const bool is_reply = carrier->status < 300 && (found.has_version || found.has_outcome);
    if (is_reply || symptom.cause == Cause::too_large) carrier->fail(std::move(symptom));
  } else if (found.id) {
    if (Call* const call = find(found.id); call != nullptr && (found.has_version || found.has_outcome)) {
      call->fail(std::move(symptom));
    }
  } else if (found.has_outcome && (found.has_version || symptom.cause == Cause::too_large)) {
    // Its id was in the part that is lost, so it can only be placed if one request is waiting.
    auto waiting = calls_ | std::views::values;
    const auto is_waiting = [](const auto& call) { return call->awaits_reply && call->method != listen_method; };
    if (std::ranges::count_if(waiting, is_waiting) == 1)
      (*std::ranges::find_if(waiting, is_waiting))->fail(std::move(symptom));
  }
}

void Connection::take(const json::Document& document, json::Value envelope, Call* carrier) {
  const auto message = mcp::read_message(document, envelope);
  if (!message) {
    server_->log("output", envelope.raw());
    return take_unreadable({.id = envelope["id"].integer(),
                            .has_method = static_cast<bool>(envelope["method"]),
                            .has_outcome = static_cast<bool>(envelope["result"]),
                            .has_version = static_cast<bool>(envelope["jsonrpc"])},
                           {"sent a reply that is not JSON-RPC: " + server_->excerpt(message.error())}, carrier);
  }
  switch (message->type) {
    case mcp::Message::Type::response: return take_response(*message, carrier);
    case mcp::Message::Type::notification: return take_notification(*message, carrier);
    case mcp::Message::Type::request: return take_request(*message, carrier);
  }
}

Call* Connection::find(std::optional<std::int64_t> id) const {
  const auto entry = id ? calls_.find(*id) : calls_.end();
  return entry == calls_.end() || !entry->second->awaits_reply || entry->second->settled() ? nullptr
                                                                                           : entry->second.get();
}

// Stdio and the GET stream do not say which request a message belongs to. The newest that could take input is the
// best guess, and a safe one, since all requests here are one caller's.
Call* Connection::likely_origin(Call* carrier) const {
  if (carrier != nullptr) return carrier;
  for (const auto& [id, call] : std::views::reverse(calls_)) {
    if (call->peer && !call->settled() && (takes_input(call->method) || call->method == "tasks/result"))
      return call.get();
  }
  return nullptr;
}

std::shared_ptr<Peer> Connection::peer_of(const Call* call) const {
  return call != nullptr && call->peer ? call->peer : link_->listener();
}

void Connection::take_response(const mcp::Message& message, Call* carrier) {
  Call* call = find(message.id.integer());
  // A server that could not read the request cannot echo its id.
  if (call == nullptr && carrier != nullptr && message.error && !message.id.is_number()) call = find(carrier->id);
  if (call == nullptr) return;
  call->reply = mcp::Reply::of(message);
  call->reply_lease = transport::ByteBudget::Lease(server_->budget(), json::footprint(message.document));
  if (!call->progress_token.empty() && message.result["task"]) {
    if (task_tokens_.size() == most_task_tokens) task_tokens_.erase(task_tokens_.begin());
    task_tokens_.emplace(call->id, call->progress_token);
  }
  call->changed.notify();
  // The call's own stream may never end. A stream that has no head yet is left, so that its connection can be used
  // again.
  if (call != carrier && call->status == 200) call->abort.request();
}

void Connection::take_notification(const mcp::Message& message, Call* carrier) {
  if (message.method == "notifications/progress") return take_progress(message);
  if (message.method == "notifications/cancelled") return take_cancellation(message.params["requestId"]);
  if (message.method == "notifications/tools/list_changed") link_->tools_may_have_changed();

  const json::Value subscription = message.params["_meta"][mcp::meta::subscription_id];
  std::shared_ptr<Peer> peer;
  if (message.method == "notifications/subscriptions/acknowledged") {
    const Call* const call = carrier != nullptr ? carrier : find(subscription.integer());
    if (call != nullptr && call->method == listen_method) peer = call->peer;
  } else if (subscription || is_change(message.method)) {
    peer = link_->listener();
  } else {
    peer = peer_of(likely_origin(carrier));
  }
  if (!peer) return;
  peer->notify(message.method, subscription ? without_subscription_id(message.params) : message.params.raw());
}

void Connection::take_progress(const mcp::Message& message) {
  const std::optional<std::int64_t> id = message.params["progressToken"].integer();
  const Call* const call = find(id);
  std::string_view token = call != nullptr ? call->progress_token : std::string_view();
  if (const auto task = task_tokens_.find(id.value_or(0)); task != task_tokens_.end()) token = task->second;
  const std::shared_ptr<Peer> peer = peer_of(call);
  if (peer && !token.empty()) peer->notify(message.method, json::splice(message.params, {{"progressToken", token}}));
}

void Connection::take_cancellation(json::Value id) {
  if (modern()) {
    Call* const call = find(id.integer());
    if (call != nullptr && call->method == listen_method) call->fail({"ended a subscription"});
  } else if (const auto question = questions_.find(json::canonical(id)); question != questions_.end()) {
    question->second.withdrawn = true;
    question->second.deadline->stop({"withdrew its request", Cause::cancelled});
  }
}

void Connection::take_request(const mcp::Message& message, Call* carrier) {
  if (modern()) return;
  const auto answer = [&](const mcp::Reply& reply) { post(mcp::response_text(message.id.raw(), reply)); };
  if (message.method == "ping") return answer(mcp::Reply::result("{}"));
  const Call* const call = likely_origin(carrier);
  std::shared_ptr<Peer> peer = peer_of(call);
  if (!peer || !declares(link_->profile().capabilities, message.method)) {
    return answer(mcp::Reply::error(mcp::code::method_not_found, "The client does not offer this method"));
  }
  if (questions_.size() == most_questions || questions_.contains(json::canonical(message.id))) {
    return answer(mcp::Reply::error(mcp::code::invalid_request, "Too many open requests, or one with this id"));
  }
  transport::spawn(relay_question(shared_from_this(), message, std::move(peer), call != nullptr ? call->id : 0));
}

transport::Task<> Connection::relay_question(std::shared_ptr<Connection> self, mcp::Message message,
                                             std::shared_ptr<Peer> peer, std::int64_t call_id) {
  Deadline deadline(self->server_->limits().call_timeout);
  const transport::ByteBudget::Lease lease(self->server_->budget(),
                                           copies_of_a_question * json::footprint(message.document));
  const auto question = self->questions_.emplace(json::canonical(message.id), Question{&deadline, call_id}).first;
  const std::string request =
      json::Object().string("method", message.method).optional_raw("params", message.params.raw()).take();
  mcp::Reply reply = mcp::Reply::error(mcp::code::internal_error, "The client did not answer");
  try {
    auto answers = co_await self->ask(*peer, json::Object().raw(question_key, request).take(), deadline);
    if (answers) {
      const json::Document document = json::Document::trusted(*std::move(answers));
      if (document[question_key]) reply = {document, document[question_key]};
    } else if (!answers.error().empty()) {
      reply = mcp::Reply::error_object(std::move(answers.error()));
    }
  } catch (const std::exception& failure) {
    self->server_->log("request not relayed", failure.what());
  }
  if (!question->second.withdrawn) self->post(mcp::response_text(message.id.raw(), reply));
  self->questions_.erase(question);
}

}  // namespace mcpgate::upstream
