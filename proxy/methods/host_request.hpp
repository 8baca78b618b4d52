#pragma once

#include <memory>
#include <span>
#include <string>

#include "mcp/message.hpp"
#include "proxy/calls/path.hpp"
#include "proxy/sessions/announcements.hpp"
#include "proxy/sessions/api_sessions.hpp"
#include "proxy/sessions/host.hpp"
#include "proxy/sessions/host_link.hpp"
#include "transport/trace_context.hpp"

// What the gateway does about each MCP method, in no particular revision. serve.cpp has the table. A `tools/call` and
// a read become a calls::Call; listings are answered from the catalogs; the rest is relayed.
namespace mcpgate::methods {

// What the methods use, beside the parts of the path.
struct Parts {
  const calls::Path& path;
  transport::ByteBudget& budget;
  sessions::Announcements& announcements;
  sessions::Memories& memories;
};

// What an edge knows of a request.
struct Inbound {
  const Parts* parts = nullptr;
  std::shared_ptr<const sessions::Snapshot> snapshot;
  std::shared_ptr<const auth::Identity> identity;
  std::shared_ptr<const config::Agent> agent;
  std::shared_ptr<sessions::Host> host;
  std::string address;
  std::int64_t relayed_by = 0;
  std::string only_server;  // the name in the path; empty on /mcp
  transport::TraceContext trace;
  mcp::Message message;
  // From callers that state them on each request.
  json::Value capabilities;
  std::string_view log_level;
};

// One request on its way through the gateway, in no particular revision. An edge derives from it to reach the
// caller; on its own it has no caller. It belongs to the session's loop.
class HostRequest : public Inbound, public upstream::Peer, public std::enable_shared_from_this<HostRequest> {
 public:
  explicit HostRequest(Inbound inbound) : Inbound(std::move(inbound)) {}

  [[nodiscard]] const calls::Path& path() const { return parts->path; }
  [[nodiscard]] sessions::Session& session() const { return host->session(); }
  [[nodiscard]] events::Author author() const;
  [[nodiscard]] json::Value params() const { return message.params; }
  [[nodiscard]] bool combined() const { return only_server.empty(); }
  // The one that the path names, or all of the agent's. Closed ones are included.
  [[nodiscard]] std::span<const config::AgentServer> servers() const;
  // Records the refusal, and gives the error for the caller.
  [[nodiscard]] mcp::Reply refuse(std::string_view reason, int code, std::string_view explanation) const;

  // Takes the current snapshot, and the agent as it is there. False, with nothing changed, if that is gone.
  [[nodiscard]] bool follow_reload();

  // Fixes the server that this request goes to.
  sessions::HostLink& route_to(const config::AgentServer& server);
  // Once routed. The replacement is for a member of `params` that holds a combined name.
  upstream::Request upstream_request(std::string_view replace_key = {}, std::string replace_json = {});
  // A reply of the server, as the caller may see it.
  transport::Task<mcp::Reply> take_reply(mcp::Reply reply);

  // The edge says that the caller has stopped waiting. `withdrawn` means that it also wants the work to stop.
  void depart(bool withdrawn);
  [[nodiscard]] bool departed() const { return departed_; }
  [[nodiscard]] bool withdrawn() const { return withdrawn_; }

  // Whether a reply would reach the caller now.
  [[nodiscard]] virtual bool waiting() const { return false; }
  // The reply will take a while, so its stream should begin.
  virtual void begin_stream() {}
  // Checks what the transport repeats of the arguments. Gives the fault, or adds headers to pass on.
  virtual std::optional<std::string> mirror_fault(const policy::Tool& /*tool*/, json::Value /*arguments*/) {
    return {};
  }
  // Progress of the gateway's own, which the server's must then exceed.
  void report_wait(std::string_view words);

  // The gateway's own questions, which no server's settings filter.
  transport::Task<sessions::Answers> ask_for_gateway(json::Value questions, transport::Cancellation& withdrawn) {
    return ask_caller(questions, withdrawn);
  }

  void notify(std::string_view method, std::string_view params) final;
  transport::Task<sessions::Answers> provide(std::string input_requests, transport::Cancellation& withdrawn) final;

  const transport::Clock::time_point arrived = transport::Clock::now();
  transport::Cancellation cancellation;
  // While set, it decides what a departure means. Otherwise a withdrawal cancels.
  transport::Callback on_departure;
  // The API session that announced this call, and in which it is judged and recorded.
  std::shared_ptr<sessions::ApiSession> announced_in;
  std::shared_ptr<sessions::HostLink> link;
  std::shared_ptr<const policy::Tool> tool;
  transport::Headers extra_headers;
  // Of the reply: the server's, if it gave it.
  mcp::Revision reply_revision = mcp::latest_legacy;

 protected:
  virtual void send_notification(std::string_view /*method*/, std::string_view /*params*/) {}
  virtual transport::Task<sessions::Answers> ask_caller(json::Value questions, transport::Cancellation& withdrawn) {
    return host->ask_host(questions, withdrawn);
  }

 private:
  std::string relayed_capabilities_;
  std::string replacement_;
  int wait_reports_ = 0;
  bool departed_ = false;
  bool withdrawn_ = false;
};

}  // namespace mcpgate::methods
