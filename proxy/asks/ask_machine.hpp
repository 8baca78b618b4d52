#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "proxy/asks/ask.hpp"
#include "proxy/config/config.hpp"

// The life of an ask, as pure functions of what happens to it and when.
//
//   recording ──> open ─┬─> allowed ──> dispatched ──> finished ─┐
//                       └─> denied ──────────────────────────────┴─> gone
//
// An ask that needs several allows stays open until it has them all. Expiry, a cancel or a stop take an open or allowed
// ask to gone. So does the approval of a call that the host runs, once it is spent: HostCalls takes over from there.
namespace mcpgate::asks {

// Why an ask ends without running: a code for the log, and what its caller is told.
struct Closure {
  std::string code;
  mcp::Reply reply;
};

namespace happening {
struct Recorded {};
struct Answered {
  bool allow = false;
  std::string denial;
  policy::Vote vote;
  bool reported = false;  // the same request brings the host's result
};
struct Spent {
  store::ReplicaId runner = 0;
};
// The host has read the approval in the log, and run the call.
struct Reported {};
struct Finished {
  events::Outcome outcome = events::Outcome::unknown;
  bool delivered = false;
};
// The gateway that sent the call will never learn its outcome.
struct Orphaned {};
// A caller has been told of the denial or the outcome.
struct Collected {};
// With `held_elsewhere`, a caller waits on another replica, and can learn the reason only from the row.
struct Closed {
  Closure closure;
  bool held_elsewhere = false;
};
struct TimePassed {
  bool held_elsewhere = false;
};
}  // namespace happening

using Happening =
    std::variant<happening::Recorded, happening::Answered, happening::Spent, happening::Reported, happening::Finished,
                 happening::Orphaned, happening::Collected, happening::Closed, happening::TimePassed>;

// What must be done about a happening.
struct Step {
  Ask::Stage next;
  bool erases_input = false;
  bool hands_to_host = false;
  // Set if the call's event is to get its result now, because the call will not be sent.
  std::optional<Closure> closure;
  events::Outcome outcome = events::Outcome::not_run;
};

// Nothing if the ask, as it is, does not take this happening.
std::optional<Step> step(const Ask& ask, const Happening& happened, store::Time now, const config::Approvals& settings);

// The session in which a call is made, as far as that decides which earlier asks it may take over.
struct Repeater {
  std::string_view session_id;
  std::optional<std::string> lane;  // as Ask has it
  store::Seq session_opened_after = 0;
};
// For an ask with the call's fingerprint.
bool may_take_over(const Ask& ask, const Repeater& repeater, store::Time now);

// What the caller that waits at an ask is to hear. `sibling_waits`: another caller waits for an answer in its session.
enum class Tidings : std::uint8_t { none, approval, ending };
Tidings tidings_of(const Ask& ask, bool sibling_waits);

// The text of a result's first block.
std::string_view first_text(json::Value result);

}  // namespace mcpgate::asks
