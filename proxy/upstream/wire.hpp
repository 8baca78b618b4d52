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
  bool may_have_run = false;
  int status = 0;  // the HTTP status, if a response came
  bool session_forgotten = false;

  transport::Cancellation abort;  // ends what the wire is waiting for
  transport::Wakeup changed;

  [[nodiscard]] bool settled() const { return reply || symptom; }
  void fail(Symptom why) {
    if (settled()) return;
    symptom = std::move(why);
    changed.notify();
    abort.request();
  }
};

// Carries the messages of one connection, and delivers the server's to it. It belongs to one loop, and is closed before
// it is destroyed.
class Wire {
 public:
  virtual ~Wire() = default;
  // Returns when the wire has no more to do for the call, having set `may_have_run` and any symptom.
  virtual transport::Task<> send(std::shared_ptr<Call> call, std::string text, transport::Headers headers) = 0;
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
