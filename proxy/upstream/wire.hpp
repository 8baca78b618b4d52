#pragma once

#include <expected>
#include <memory>
#include <optional>
#include <string>

#include "proxy/upstream/deadline.hpp"
#include "proxy/upstream/server_state.hpp"

namespace mcpgate::upstream {

class Connection;

// One message on its way to the server, and what became of it.
struct Call {
  std::int64_t id = 0;
  std::string_view method;
  bool awaits_reply = true;
  std::shared_ptr<Peer> peer;
  std::string_view progress_token;  // the caller's token, as JSON; the server gets `id` in its place

  std::optional<mcp::Reply> reply;
  transport::ByteBudget::Lease reply_lease;
  std::optional<Symptom> symptom;
  std::string stray_body;  // what its HTTP response held, if that was no message
  bool may_have_run = false;
  int status = 0;  // the HTTP status, if a response came
  // The server did not take the request, since it has lost the session or has moved. A new connection may send it.
  bool session_forgotten = false;
  transport::Clock::time_point sent;
  bool poll_now = false;   // its caller has come back for the rest of the stream
  bool suspected = false;  // a reply that named no request may have been for this one

  transport::Cancellation abort;  // ends what the wire is waiting for
  transport::Wakeup changed;
  std::optional<transport::Timer> grace_timer;
  transport::Clock::time_point grace_end;

  [[nodiscard]] bool settled() const { return reply || symptom; }
  void fail(Symptom why) {
    if (settled()) return;
    symptom = std::move(why);
    changed.notify();
    abort.request();
  }
  // Of several graces, the one that ends first counts.
  void fail_unless_answered(transport::Duration grace, Symptom why) {
    const transport::Clock::time_point end = transport::Clock::now() + grace;
    if (grace_timer && grace_end <= end) return;
    grace_end = end;
    grace_timer.emplace().start(grace, [this, why = std::move(why)] { fail(why); });
  }
  void clear_suspicion() {
    suspected = false;
    grace_timer.reset();
  }
};

// Carries the messages of one connection, and delivers the server's to it. It belongs to one loop, and is closed before
// it is destroyed.
class Wire {
 public:
  virtual ~Wire() = default;
  // Returns when the wire has no more to do for the call, having set `may_have_run` and any symptom.
  virtual transport::Task<> send(std::shared_ptr<Call> call, std::string text, transport::Headers headers) = 0;
  // The words of an error reply, which may tell what the server's sandbox refused.
  virtual void note_complaint(std::string_view /*text*/) {}
  virtual void set_revision(mcp::Revision /*revision*/) {}
  // Opens the way for messages that belong to no request, where that takes a step of its own.
  virtual transport::Task<> listen() { co_return; }
  // Returns when the process or session is gone.
  virtual transport::Task<> close() = 0;
};

std::expected<std::unique_ptr<Wire>, Symptom> stdio_wire(ServerState& server, Connection& connection);
std::unique_ptr<Wire> streamable_wire(ServerState& server, Connection& connection);
std::unique_ptr<Wire> old_sse_wire(ServerState& server, Connection& connection);

}  // namespace mcpgate::upstream
