// How a link gets one request answered: retries that are safe, rounds of input, and pages.
#include <fmt/format.h>

#include <unordered_set>

#include "mcp/json/footprint.hpp"
#include "mcp/json/writer.hpp"
#include "proxy/upstream/direct_link.hpp"
#include "proxy/upstream/http_wire.hpp"

namespace mcpgate::upstream {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr std::string_view call_method = "tools/call";
constexpr unsigned most_rounds = 64;
constexpr auto pause_between_empty_rounds = 250ms;
constexpr std::size_t most_pages = 10000;

bool wants_input(const Outcome<mcp::Reply>& reply) {
  return reply && !reply->is_error && reply->body["resultType"].string() == "input_required";
}

// Whether the server turned the request away as one of the wrong era.
bool is_era_mismatch(const Connection& connection, const Call& call) {
  const std::int64_t code = call.reply && call.reply->is_error ? call.reply->body["code"].integer().value_or(0) : 0;
  if (code == mcp::code::unsupported_version) return true;
  if (!connection.modern()) return call.status == 400 && code == mcp::code::header_mismatch;
  return is_rejection(call.status) && code != mcp::code::header_mismatch && code != mcp::code::missing_capability &&
         code != mcp::code::method_not_found && code != mcp::code::invalid_params;
}

Task<Outcome<mcp::Reply>> refuse_unpermitted_call() {
  co_return mcp::Reply::error(mcp::code::internal_error, "A tools/call cannot be sent without a permit");
}

}  // namespace

Task<Outcome<mcp::Reply>> DirectLink::request(Request request) {
  return request.method == call_method ? refuse_unpermitted_call()
                                       : run_request(shared_from_this(), std::move(request));
}

Task<Outcome<mcp::Reply>> DirectLink::call_tool(Permit permit, Request request) {
  if (!permit.covers(server_->definition().name, request)) return refuse_unpermitted_call();
  request.method = call_method;
  return run_request(shared_from_this(), std::move(request));
}

Task<Outcome<std::vector<mcp::Reply>>> DirectLink::list(Request request) {
  return run_list(shared_from_this(), std::move(request));
}

DirectLink::Answer DirectLink::run_request(Self self, Request request) {
  const LinkState::Use use(*self->state_);
  Deadline deadline(self->server_->limits().call_timeout, request.cancellation);
  if (request.method == "logging/setLevel") co_return co_await self->set_level(request, deadline);
  if (request.method == "resources/subscribe" || request.method == "resources/unsubscribe") {
    co_return co_await self->change_subscription(request, deadline);
  }
  Outcome<mcp::Reply> reply = co_await self->forward(request, {}, deadline);
  if (wants_input(reply)) co_return co_await self->converse(request, *std::move(reply), deadline);
  co_return reply;
}

DirectLink::Answer DirectLink::forward(const Request& request, const Round& round, Deadline& deadline) {
  for (bool first_try = true;; first_try = false) {
    Outcome<std::shared_ptr<Connection>> reached = connection_;
    if (!connected()) reached = co_await connect(deadline);
    if (!reached) co_return std::unexpected(std::move(reached.error()));
    Connection& connection = **reached;

    if (connection.modern()) {
      if (request.method == "ping") co_return mcp::Reply::result("{}");
    } else if (!round.input_responses.empty() || !round.request_state.empty()) {
      // Without its state the retry would be a second call.
      co_return std::unexpected(server_->failure({"asked for input in a way that its revision does not have"}, true));
    } else if (!request.log_level.empty() && request.log_level != applied_log_level_) {
      log_level_ = request.log_level;
      co_await apply_log_level(connection, deadline);
      if (first_try && !connection.usable()) continue;
    }

    const std::shared_ptr<Call> call = connection.begin(request.method);
    co_await send(connection, call, request, round, deadline);
    if (!should_retry(connection, *call) || !first_try) co_return outcome_of(*call);
  }
}

Task<> DirectLink::send(Connection& connection, std::shared_ptr<Call> call, const Request& request, const Round& round,
                        Deadline& deadline) {
  call->peer = request.peer;
  call->progress_token = request.params["_meta"]["progressToken"].raw();
  const std::int64_t id = call->id;
  if (!connection.modern())
    return connection.exchange(std::move(call), legacy_request_text(request, id), request.trace.added_to({}), deadline);
  return connection.exchange(std::move(call), modern_request_text(request, id, state_->profile(), round, log_level_),
                             server_->is_stdio() ? transport::Headers() : modern_headers(request), deadline);
}

bool DirectLink::should_retry(Connection& connection, const Call& call) {
  if (is_era_mismatch(connection, call) && !call.session_forgotten) {
    server_->set_dialect(Dialect::unknown);
    connection.retire();
  }
  // The connection went before the request was written.
  if (connection.closed() && call.symptom && call.status == 0 && !call.may_have_run) return true;
  // Of all answers, only a redirect or the 404 for an unknown session is proof enough that a call did not run.
  if (call.method == call_method) return call.session_forgotten;
  return !connection.usable() && (call.session_forgotten || is_rejection(call.status));
}

Outcome<mcp::Reply> DirectLink::outcome_of(Call& call) {
  if (call.reply) {
    server_->note_answer();
    return *std::move(call.reply);
  }
  const bool is_outage = call.symptom->cause == Cause::unavailable && (call.status == 0 || call.status >= 500);
  // A 403 forbids one request, and says nothing about the next.
  if (!server_->is_stdio() && connected() && (is_outage || call.status == 401)) {
    server_->note_unreachable(*call.symptom);
  }
  return std::unexpected(server_->failure(*call.symptom, call.may_have_run));
}

DirectLink::Answer DirectLink::converse(const Request& request, mcp::Reply asking, Deadline& deadline) {
  const auto fail = [this](const Symptom& symptom) { return std::unexpected(server_->failure(symptom, true)); };
  if (!takes_input(request.method) || !connection_->modern())
    co_return fail({"asked for input where none can be given"});
  for (unsigned round = 0; round < most_rounds; ++round) {
    const std::size_t question_bytes = copies_of_a_question * json::footprint(asking.document);
    transport::ByteBudget::Lease lease(server_->budget(), question_bytes);
    const json::Value questions = asking.body["inputRequests"];
    const json::Value state = asking.body["requestState"];
    if (questions.size() == 0 && !state.is_string()) co_return fail({"asked for input without saying which"});
    if (questions.size() == 0 && round > 0) co_await pause_for(pause_between_empty_rounds, deadline.interrupt());

    Outcome<mcp::Reply> answers = co_await gather_input(request, questions, deadline);
    if (!answers || answers->is_error) co_return answers;
    lease.force(question_bytes + json::footprint(answers->document));
    const Round retry{questions.size() == 0 ? std::string_view() : answers->body.raw(),
                      state.is_string() ? state.raw() : std::string_view()};
    Outcome<mcp::Reply> reply = co_await forward(request, retry, deadline);
    if (!reply) reply.error().may_have_run = true;
    if (!wants_input(reply)) co_return reply;
    asking = *std::move(reply);
  }
  co_return fail({fmt::format("still asked for input after {} rounds", most_rounds)});
}

DirectLink::Answer DirectLink::gather_input(const Request& request, json::Value questions, Deadline& deadline) {
  const std::shared_ptr<Peer> peer = request.peer ? request.peer : state_->listener();
  for (const json::Member question : questions.members()) {
    const std::string_view method = question.value["method"].string();
    if (peer && declares(capabilities_of(request, state_->profile()), method)) continue;
    co_return std::unexpected(server_->failure(
        {fmt::format("asked for {}, which this caller does not offer", server_->excerpt(method))}, true));
  }
  if (!peer) co_return mcp::Reply::result("{}");
  const std::shared_ptr<Connection> connection = connection_;
  auto answers = co_await connection->ask(*peer, std::string(questions.is_object() ? questions.raw() : "{}"), deadline);
  if (deadline.stopped()) co_return std::unexpected(server_->failure(deadline.symptom(), true));
  co_return answers ? mcp::Reply::result(*std::move(answers)) : mcp::Reply::error_object(std::move(answers.error()));
}

Task<Outcome<std::vector<mcp::Reply>>> DirectLink::run_list(Self self, Request request) {
  if (request.method == call_method) co_return std::vector{*co_await refuse_unpermitted_call()};
  ServerState& server = *self->server_;
  const LinkState::Use use(*self->state_);
  Deadline deadline(server.limits().call_timeout, request.cancellation);
  std::vector<mcp::Reply> pages;
  std::unordered_set<std::string_view> cursors;
  std::unordered_set<std::string_view> bodies;
  transport::ByteBudget::Lease lease(server.budget());
  std::size_t held = 0;
  for (std::size_t bytes = 0;;) {
    Outcome<mcp::Reply> page = co_await self->forward(request, {}, deadline);
    if (!page) co_return std::unexpected(std::move(page.error()));
    // An empty cursor is a valid one, but many servers mean by it that the list has ended.
    const bool may_have_ended = request.replace_json == R"("")";
    if (page->is_error && may_have_ended) co_return pages;
    if (page->is_error) co_return std::vector{*std::move(page)};
    if (wants_input(page)) co_return std::unexpected(server.failure({"asked for input where none can be given"}, true));
    bytes += page->body.raw().size();
    held += json::footprint(page->document);
    if (bytes > server.limits().message_bytes || pages.size() == most_pages || !lease.resize(held)) {
      co_return std::unexpected(
          server.failure({fmt::format("has a {} that is too long", request.method), Cause::too_large}, true));
    }

    // A server that ignores the cursor sends a page again.
    const bool is_new = !bodies.contains(page->body.raw());
    if (is_new) bodies.insert(pages.emplace_back(*page).body.raw());
    const json::Value cursor = page->body["nextCursor"];
    if (is_new && !cursor.is_string()) co_return pages;
    if (!is_new || !cursors.insert(cursor.string()).second) {
      if (!may_have_ended)
        server.note_oddity(fmt::format("repeats a cursor in {}, so the list was cut there", request.method));
      co_return pages;
    }
    request.replace_key = "cursor";
    request.replace_json = cursor.raw();
  }
}

}  // namespace mcpgate::upstream
