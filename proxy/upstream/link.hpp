#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <string>
#include <vector>

#include "mcp/message.hpp"
#include "mcp/revision.hpp"
#include "proxy/upstream/permit.hpp"
#include "transport/http.hpp"
#include "transport/trace_context.hpp"
#include "transport/wakeup.hpp"

// The gateway as an MCP client. Four nouns lead to a server:
//
//   Server      one entry of the config under one credential, with its health and what is known of its era
//   Link        one host's way to that server, which outlives crashes, evictions and lost sessions
//   Connection  one process or one session at the server, which a link opens when it needs one
//   Wire        the transport under a connection: stdio, Streamable HTTP or the old HTTP+SSE
//
// Other folders use only this header, server.hpp and credential.hpp. A request goes from `DirectLink::forward`
// through `Connection::exchange` to `Wire::send`, and its reply comes back through `Connection::receive`.
// opening.cpp chooses the era and the wire.
namespace mcpgate::upstream {

// The caller, as a server can reach it. Always called on the loop of the link's user.
class Peer {
 public:
  virtual ~Peer() = default;
  // Progress arrives with the caller's own token. `params` is JSON, or empty.
  virtual void notify(std::string_view method, std::string_view params) = 0;
  // One round of the server's questions, whichever era asked them: {key: {method, params}} in, {key: result}
  // out, or a JSON-RPC error object. A round may be empty. `withdrawn` fires if the server stops waiting.
  virtual transport::Task<std::expected<std::string, std::string>> provide(std::string input_requests,
                                                                           transport::Cancellation& withdrawn) = 0;
  // The server has ended this request's stream on purpose, and wants to be polled for the rest after `delay`. A peer
  // that has its own caller do the waiting runs `when_back` when that returns, which makes the link poll at once.
  virtual void poll_later(transport::Duration /*delay*/, transport::Callback /*when_back*/) {}
  // For a link's listener: its process was stopped to make room for another.
  virtual void note_eviction() {}
};

struct Failure {
  enum class Cause : std::uint8_t { unavailable, authentication, timeout, cancelled, too_large };
  Cause cause = Cause::unavailable;
  bool may_have_run = false;
  std::string message;  // names the server
};

template <typename T>
using Outcome = std::expected<T, Failure>;

// What `initialize` or `server/discover` said.
struct Greeting {
  mcp::Revision revision = mcp::latest_legacy;
  json::Document document;
  json::Value result;
  json::Value capabilities;
  json::Value server_info;
  json::Value instructions;
};

// One request to a server. What its views point to must outlive it.
struct Request {
  std::string_view method;
  // As the caller sent them, in either era. The link splices `_meta` for its server's era.
  json::Value params;
  // Replacements for members of `params`, such as the server's own name for a tool: key and JSON.
  std::string_view replace_key;
  std::string_view replace_json;
  // This request's relayed capabilities and log level, if its caller states them on each request.
  std::string_view capabilities;
  std::string_view log_level;
  // For Mcp-Param headers: the tool's schema, and the caller's headers that the schema does not explain.
  json::Value input_schema;
  transport::Headers extra_headers;
  transport::TraceContext trace;
  std::shared_ptr<Peer> peer;  // null: mid-call messages go to the link's listener
  transport::Cancellation* cancellation = nullptr;
};

// The host that a link speaks for.
struct ClientProfile {
  mcp::Revision revision = mcp::latest_legacy;  // the link speaks this era if the server has it
  std::string capabilities = "{}";              // already cut down to what is relayed
  std::string client_info;                      // empty: the gateway's own
  std::string principal;                        // whose share of the processes it takes; empty: nobody's
  bool lists_only = false;                      // its process has no state to lose
};

// One session's way to one server, used from that session's loop. It connects on demand and again after a
// failure or an eviction, and hides the server's transport and era: `ping`, `logging/setLevel` and
// `resources/subscribe` work on any server, and a reply is never `input_required`. Results and errors are
// otherwise as the server sent them. Destroying it ends the server's session or process.
class Link {
 public:
  virtual ~Link() = default;

  virtual transport::Task<Outcome<std::shared_ptr<const Greeting>>> open() = 0;
  // Sends any method but `tools/call`.
  virtual transport::Task<Outcome<mcp::Reply>> request(Request request) = 0;
  virtual transport::Task<Outcome<mcp::Reply>> call_tool(Permit permit, Request request) = 0;
  // The results of all pages of a list method; or the one error reply. A cursor that repeats ends the list
  // and is reported in the server's status.
  virtual transport::Task<Outcome<std::vector<mcp::Reply>>> list(Request request) = 0;
  // The notification is dropped unless the link is connected.
  virtual void notify(std::string_view method, std::string_view params) = 0;

  // The greeting of the live connection, or null.
  [[nodiscard]] virtual std::shared_ptr<const Greeting> greeting() const = 0;
  // Changes when the tools may have: on `tools/list_changed`, and when the connection is lost.
  [[nodiscard]] virtual std::uint64_t tools_epoch() const = 0;
  // While the result lives, the connection is not reaped, and gives way only to a principal who holds fewer.
  [[nodiscard]] virtual std::shared_ptr<void> keep() = 0;
};

}  // namespace mcpgate::upstream
