#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "policy/decide.hpp"
#include "proxy/asks/asks.hpp"
#include "proxy/controls/marks.hpp"
#include "proxy/sessions/shared_memory.hpp"
#include "proxy/sessions/snapshot.hpp"
#include "transport/trace_context.hpp"

// The one way that every call takes, in path.cpp: find, validate, decide, hold, check again, record, run, close. There
// are three kinds of call: a server's tool and a relayed read (methods/), and a tool that the host runs (managed/).
// Each is a Call, which says how its tool is found, how its caller waits, and who runs it.
namespace mcpgate::calls {

// A reason that leaves an approval unspent, since the same call may work in a moment.
inline constexpr std::string_view server_unavailable = "server_unavailable";

// What a call is aimed at. Its views are into the call's request and snapshot.
struct Target {
  policy::CallKind kind = policy::CallKind::tool;
  events::UseKind use_kind = events::UseKind::mcp;
  const config::Server* server = nullptr;  // null if the host runs it, or the name is no server's
  std::string_view shown_server;           // what an API session's agent calls it
  std::string_view agent;
  std::string name;  // the server's own
  json::Value arguments;
  std::shared_ptr<const policy::Tool> tool;  // null if it cannot be called
  policy::ToolSetting setting;
  policy::PinStatus pin = policy::PinStatus::accepted;
  policy::Place place;
  // Set if the call ends here, for a cause that the policy cannot see.
  policy::Reason refusal;

  // For its event.
  std::string details;
  bool states_allow = true;
  std::string result_checks;  // for the event of its result

  // Empty for a relayed request, which no selector of tools is about.
  [[nodiscard]] std::string_view tool_name() const {
    return kind == policy::CallKind::relayed ? std::string_view() : name;
  }
  [[nodiscard]] std::string_view server_name() const { return server != nullptr ? std::string_view(server->name) : ""; }
};

// Where a call's ask belongs.
struct AskScope {
  std::string_view agent;
  asks::Repeater repeater;
  std::string_view carrier;
  bool waits_for_siblings = false;
  std::string_view project;
};

struct Ran {
  mcp::Reply reply;
  events::Outcome outcome = events::Outcome::unknown;
  std::string_view failure;  // a code, if the reply is the gateway's own
};

struct Ending {
  enum class Kind : std::uint8_t {
    ran,         // or was handed to the host
    not_run,     // refused, denied, or closed while it was held
    withheld,    // no event shows its denial: it was recorded as allowed, or is only counted
    pending,     // its ask stays
    ask_over,    // the earlier ask that it came for is no more
    unrecorded,  // the store is failing
  };
  Kind kind = Kind::not_run;
  mcp::Reply reply;      // as a tool's caller would get it
  store::EventId event;  // of the call or its ask, if it has one
  bool took_over = false;
  bool host_may_answer = false;  // if it is pending
};

// It belongs to the loop of its request.
class Call {
 public:
  Call(const std::shared_ptr<const sessions::Snapshot>& its_snapshot, const auth::Identity& caller, std::int64_t relay)
      : snapshot(its_snapshot), identity(caller), relayed_by(relay) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() = default;

  // Finding. find() sets `target`, or gives the reply to a request that is refused before it is a call.
  virtual transport::Task<std::optional<mcp::Reply>> find() = 0;
  // Checks what surrounds the arguments, such as headers that repeat them. The policy checks the arguments.
  virtual std::optional<mcp::Reply> envelope_fault() { return {}; }
  // Moves `snapshot` on. False if the caller's agent is gone.
  virtual bool follow_reload() = 0;

  // What it is known by. These may be asked on a worker.
  [[nodiscard]] virtual events::Author author() const = 0;
  [[nodiscard]] virtual const transport::TraceContext* trace() const { return nullptr; }
  [[nodiscard]] virtual sessions::SharedMemory& memory() const = 0;
  // Whether some tool of the session is under `auto`, which must know of edits made under any policy.
  [[nodiscard]] virtual bool remembers() const { return true; }
  [[nodiscard]] virtual AskScope ask_scope() const = 0;
  [[nodiscard]] virtual controls::Conversation conversation() const = 0;
  // Differs if the same arguments would mean something else than what a person approved.
  [[nodiscard]] virtual std::string digest() const = 0;

  // Its caller, while it is held. begin_waiting() gives the time at which it must hear something.
  virtual transport::Clock::time_point begin_waiting() = 0;
  virtual void report_wait(std::string_view /*words*/) {}
  [[nodiscard]] virtual bool has_forms() const { return false; }
  // Gives the caller's answers to a round of the gateway's own, or an empty text.
  virtual transport::Task<std::string> ask_host(json::Value /*questions*/, transport::Cancellation& /*withdrawn*/) {
    co_return "";
  }
  // Null ends the watch.
  virtual void on_departure(transport::Callback callback) = 0;
  // Whether a reply would reach it now.
  [[nodiscard]] virtual bool waiting() const = 0;
  [[nodiscard]] virtual bool departed() const { return !waiting(); }
  // It no longer wants the call at all.
  [[nodiscard]] virtual bool cancelled() const { return false; }
  [[nodiscard]] virtual bool collects_approval() const { return waiting(); }

  // Its outcome. close() takes in a reply that run() gave, and gives it as the caller may see it.
  [[nodiscard]] virtual mcp::Reply denial(const policy::Decision& decision) const;
  virtual transport::Task<Ran> run(events::Permitted& permitted) = 0;
  virtual transport::Task<mcp::Reply> close(const events::Use& use, mcp::Reply reply) = 0;

  const std::shared_ptr<const sessions::Snapshot>& snapshot;  // its request's
  const auth::Identity& identity;
  const std::int64_t relayed_by;
  Target target;

  // Set for a caller that comes back for the answer to an ask, instead of repeating the call.
  struct EarlierAsk {
    store::EventId id;
    std::string digest;
  };
  std::optional<EarlierAsk> earlier_ask;
};

}  // namespace mcpgate::calls
