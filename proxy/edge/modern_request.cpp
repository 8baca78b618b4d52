#include "proxy/edge/modern_request.hpp"

#include "mcp/json/footprint.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/translate.hpp"
#include "proxy/edge/modern_headers.hpp"
#include "proxy/methods/serve.hpp"
#include "transport/crypto.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::edge {
namespace {

using transport::Task;

std::unexpected<std::string> no_answer() {
  return std::unexpected(
      std::string(mcp::Reply::error(mcp::code::internal_error, "The caller did not answer.").body.raw()));
}

std::string arguments_of(json::Value params) {
  return params["arguments"].size() == 0 ? "" : json::canonical(params["arguments"]);
}

bool answers_all(json::Value responses, json::Value questions) {
  for (const json::Member question : questions.members()) {
    if (!responses[question.key]) return false;
  }
  return questions.size() != 0;
}

}  // namespace

ModernRequest::ModernRequest(methods::Inbound inbound, ModernHost& host,
                             const std::shared_ptr<transport::Exchange>& exchange)
    : HostRequest(std::move(inbound)), host_(host), first_exchange_(exchange), round_(message) {
  attach(exchange);
}

void ModernRequest::attach(const std::shared_ptr<transport::Exchange>& exchange) {
  stream_ = ReplyStream::create(exchange);
  // In this era, closing the stream is the cancel.
  stream_->on_gone = [this] { depart(true); };
}

Task<> ModernRequest::run() {
  const mcp::Reply reply = co_await methods::serve(shared_from_this());
  first_exchange_ = nullptr;
  // The server may finish while the caller is still answering a question that it no longer needs.
  transport::Cancellation never;
  if (!stream_) {
    const transport::ByteBudget::Lease lease(parts->budget, json::footprint(reply.document));
    if (!co_await await_caller(never)) co_return;
  }

  const auto greeting = link && !combined() ? link->shared_server().greeting() : nullptr;
  const std::string_view server_info =
      greeting && greeting->server_info.is_object() ? greeting->server_info.raw() : methods::gateway_info();
  const mcp::Reply translated = mcp::translate(
      reply, {.method = message.method, .from = reply_revision, .to = host_.revision(), .server_info = server_info});
  stream_->finish(mcp::response_text(round_.id.raw(), translated), mcp::modern_http_status(translated));
  abandon();
}

// False if no retry came.
Task<bool> ModernRequest::await_caller(transport::Cancellation& withdrawn) {
  const auto deadline = transport::Clock::now() + transport::as_duration(snapshot->config.limits.call_timeout);
  // Through another replica, the next round can still arrive.
  const std::shared_ptr<void> drain_watch =
      host_.edge().among_replicas() ? nullptr : path().drain.on_begin([this] { abandon(); });
  withdrawn.set_handler([this] { changed_.notify(); });
  while (!stream_ && !abandoned_ && !withdrawn.requested() && transport::Clock::now() < deadline)
    co_await changed_.wait_until(deadline);
  withdrawn.clear_handler();
  if (!stream_ && !withdrawn.requested()) abandon();
  co_return stream_ && !abandoned_;
}

Task<sessions::Answers> ModernRequest::ask_caller(json::Value questions, transport::Cancellation& withdrawn) {
  if (message.method != "tools/call" && message.method != "prompts/get" && message.method != "resources/read") {
    co_return co_await host_.ask_host(questions, withdrawn);
  }
  // A caller may bring its answers before it is asked. They count only once the server has put the questions.
  if (const json::Value brought = params()["inputResponses"];
      !std::exchange(asked_, true) && answers_all(brought, questions) && asks_in_rounds()) {
    co_return std::string(brought.raw());
  }
  // A legacy server may ask several things at once, and each gets a round of its own.
  while (asking_ && !abandoned_) co_await changed_.wait();
  asking_ = true;
  sessions::Answers answers = no_answer();
  if (co_await await_caller(withdrawn) && !withdrawn.requested() && !session().live->closed) {
    state_ = transport::random_alphanumeric(40);
    host_.parked[state_] = std::static_pointer_cast<ModernRequest>(shared_from_this());
    std::exchange(stream_, nullptr)
        ->finish(mcp::response_text(round_.id.raw(), mcp::input_required_result(questions, state_), false));
    first_exchange_ = nullptr;
    if (co_await await_caller(withdrawn)) {
      const json::Value responses = round_.params["inputResponses"];
      answers = responses.is_object() ? std::string(responses.raw()) : "{}";
    }
  }
  asking_ = false;
  changed_.notify();
  co_return answers;
}

// The keys of a legacy server's questions are the gateway's own, and say nothing of what is asked.
bool ModernRequest::asks_in_rounds() const {
  const auto greeting = link->upstream().greeting();
  return greeting && is_modern(greeting->revision);
}

bool ModernRequest::repeats(const methods::Inbound& retry) const {
  const json::Value again = retry.message.params;
  return retry.message.method == message.method && retry.only_server == only_server &&
         again["name"].string() == params()["name"].string() && again["uri"].string() == params()["uri"].string() &&
         arguments_of(again) == arguments_of(params());
}

void ModernRequest::resume(const mcp::Message& retry, const std::shared_ptr<transport::Exchange>& exchange) {
  host_.parked.erase(state_);
  round_ = retry;
  round_lease_ = transport::ByteBudget::Lease(parts->budget, json::footprint(retry.document));
  attach(exchange);
  changed_.notify();
}

void ModernRequest::abandon() {
  abandoned_ = true;
  changed_.notify();
  host_.parked.erase(state_);
}

void ModernRequest::begin_stream() {
  if (stream_) stream_->open();
}

std::optional<std::string> ModernRequest::mirror_fault(const policy::Tool& called, json::Value arguments) {
  return param_header_fault(first_exchange_->head().headers, called, arguments, extra_headers);
}

void ModernRequest::send_notification(std::string_view method, std::string_view params) {
  const json::Value meta = round_.params["_meta"];
  if (method == "notifications/progress") {
    // Each round brings its own token.
    const json::Value token = meta["progressToken"];
    if (stream_ && token)
      stream_->send(mcp::notification_text(
          method, json::splice(json::Document::trusted(std::string(params)).root(), {{"progressToken", token.raw()}})));
  } else if (method == "notifications/message") {
    if (stream_ && meta[mcp::meta::log_level]) stream_->send(mcp::notification_text(method, params));
  } else if (method.ends_with("/list_changed") || method == "notifications/resources/updated") {
    host_.notify_host(link->local_name(), method, params);
  } else if (stream_ && method != "notifications/elicitation/complete") {
    stream_->send(mcp::notification_text(method, params));
  }
}

}  // namespace mcpgate::edge
