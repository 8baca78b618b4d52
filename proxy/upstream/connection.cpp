#include "proxy/upstream/connection.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"

namespace mcpgate::upstream {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr auto post_timeout = 20s;
constexpr std::size_t most_posts = 1024;
// Idleness is checked this often, so that a shorter limit takes effect soon after a reload.
constexpr transport::Duration longest_idle_check = 10s;
// Long enough for a host to ask for each of its lists.
constexpr transport::Duration lister_lifetime = 5s;

}  // namespace

Connection::Connection(std::shared_ptr<ServerState> server, std::shared_ptr<LinkState> link)
    : server_(std::move(server)), link_(std::move(link)) {}

Task<std::expected<void, Symptom>> Connection::admit(Deadline& deadline) {
  auto seat = std::make_shared<Seat>(transport::Loop::Handle(transport::Loop::current()), link_, server_->is_stdio(),
                                     [self = shared_from_this()](Symptom why) { self->close(std::move(why)); });
  auto admitted = co_await server_->roster().admit(seat, deadline);
  if (admitted) seat_ = std::move(seat);
  co_return admitted;
}

void Connection::start(Dialect dialect) {
  if (server_->is_stdio()) {
    auto wire = stdio_wire(*server_, *this);
    if (!wire) return close(std::move(wire.error()));
    wire_ = *std::move(wire);
  } else if (!server_->http()) {
    close({server_->http().error()});
  } else {
    wire_ = dialect == Dialect::old_sse ? old_sse_wire(*server_, *this) : streamable_wire(*server_, *this);
  }
}

void Connection::establish(std::shared_ptr<const Greeting> greeting) {
  greeting_ = std::move(greeting);
  link_->set_greeting(greeting_);
  server_->note_opened(greeting_->revision);
  watch_idleness();
}

void Connection::watch_idleness() {
  transport::Duration limit = server_->limits().session_idle;
  if (link_->profile().lists_only) limit = std::min(limit, lister_lifetime);
  const transport::Duration left = link_->in_use() ? limit : link_->last_used() + limit - transport::Clock::now();
  if (left <= 0s && !link_->in_use()) return close({"was closed after being idle"});
  idle_timer_.start(std::clamp<transport::Duration>(left, 10ms, longest_idle_check), [this] { watch_idleness(); });
}

void Connection::stop_serving() {
  if (std::exchange(retired_, true) || !greeting_) return;
  link_->set_greeting(nullptr);
  link_->tools_may_have_changed();
  server_->note_closed();
}

void Connection::retire() {
  stop_serving();
  close_if_retired();
}

void Connection::close_if_retired() {
  if (!retired_) return;
  const auto is_awaited = [](const auto& entry) { return entry.second->method != listen_method; };
  if (std::ranges::none_of(calls_, is_awaited)) close({"has ended its session"});
}

void Connection::wire_broke(Symptom symptom) {
  if (!queued_.empty()) {
    breakage_ = std::move(symptom);
    return;
  }
  const bool was_serving = usable();
  stop_serving();
  if (was_serving) server_->note_crash(symptom);
  close(std::move(symptom));
}

void Connection::close(Symptom why) {
  if (closed_) {
    // An eviction that was called off may have cleared `leaving`.
    if (seat_) seat_->leaving = true;
    return;
  }
  closed_ = std::move(why);
  seat_->leaving = true;
  stop_serving();
  idle_timer_.cancel();
  // The loops walk copies, since what is stopped may leave its container at once.
  for (const auto& [id, call] : std::map(calls_)) {
    call->fail(*closed_);
    call->abort.request();
  }
  for (Deadline* const deadline : std::set(waiting_)) {
    if (waiting_.contains(deadline)) deadline->stop(*closed_);
  }
  // The wire is closed in a later turn, since it may be the caller of this function.
  transport::Loop::current().post([self = shared_from_this()] { transport::spawn(finish_closing(self)); });
}

Task<> Connection::finish_closing(std::shared_ptr<Connection> self) {
  if (self->wire_) co_await self->wire_->close();
  self->server_->roster().release(std::exchange(self->seat_, nullptr));
}

std::shared_ptr<Call> Connection::begin(std::string_view method) {
  auto call = std::make_shared<Call>();
  call->id = ++last_id_;
  call->method = method;
  return call;
}

Task<> Connection::exchange(std::shared_ptr<Call> call, std::string text, transport::Headers headers,
                            Deadline& deadline) {
  if (closed_ || deadline.stopped()) co_return call->fail(deadline.stopped() ? deadline.symptom() : *closed_);
  call->sent = transport::Clock::now();
  if (!call->awaits_reply) last_post_ = call->id;
  const auto entry = calls_.emplace_hint(calls_.end(), call->id, call);
  deadline.interrupt().set_handler([&call = *call, &deadline] {
    call.fail(deadline.symptom());
    call.abort.request();
  });
  co_await wire_->send(call, std::move(text), std::move(headers));
  while (call->awaits_reply && !call->settled()) co_await call->changed.wait();
  deadline.interrupt().clear_handler();
  calls_.erase(entry);
  call->peer.reset();
  if (call->suspected) {
    if (!call->reply && strays_ > 0) --strays_;
    place_strays();
  }
  if (call->symptom && call->awaits_reply && call->may_have_run && !closed_) abandon(*call);
  close_if_retired();
}

void Connection::abandon(const Call& call) {
  for (const auto& [id, question] : std::map(questions_)) {
    if (question.call_id == call.id && questions_.contains(id)) question.deadline->stop(*call.symptom);
  }
  const bool we_gave_up = call.symptom->cause == Cause::cancelled || call.symptom->cause == Cause::timeout;
  // An opening cannot be cancelled, and on modern HTTP the closed stream has said it.
  if (!we_gave_up || !greeting_ || (modern() && !server_->is_stdio())) return;
  const std::string_view reason = call.symptom->cause == Cause::timeout ? "timed out" : "cancelled by the caller";
  post(mcp::notification_text("notifications/cancelled",
                              json::Object().number("requestId", call.id).string("reason", reason).take()));
}

void Connection::post(std::string text) {
  if (posts_ < most_posts) transport::spawn(send_post(shared_from_this(), std::move(text)));
}

Task<> Connection::send_post(std::shared_ptr<Connection> self, std::string text) {
  Deadline deadline(post_timeout);
  const transport::ByteBudget::Lease lease(self->server_->budget(), text.size());
  const std::shared_ptr<Call> call = self->begin({});
  call->awaits_reply = false;
  ++self->posts_;
  co_await self->exchange(call, std::move(text), {}, deadline);
  --self->posts_;
  if (call->symptom && !self->closed_) self->server_->log("missed a message", call->symptom->what);
}

std::shared_ptr<void> Connection::stop_on_close(Deadline& deadline) {
  if (closed_) deadline.stop(*closed_);
  waiting_.insert(&deadline);
  return {&deadline, [this](Deadline* done) {
            done->interrupt().clear_handler();
            waiting_.erase(done);
          }};
}

Task<> Connection::pause(transport::Duration delay, Deadline& deadline) {
  const std::shared_ptr<void> watch = stop_on_close(deadline);
  co_await pause_for(delay, deadline.interrupt());
}

Task<std::expected<std::string, std::string>> Connection::ask(Peer& peer, std::string round, Deadline& deadline) {
  const std::shared_ptr<void> watch = stop_on_close(deadline);
  if (deadline.stopped()) co_return std::unexpected(std::string());
  co_return co_await peer.provide(std::move(round), deadline.interrupt());
}

}  // namespace mcpgate::upstream
