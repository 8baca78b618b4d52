#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "mcp/message.hpp"
#include "proxy/asks/coverage.hpp"
#include "proxy/events/shapes.hpp"
#include "proxy/store/store.hpp"
#include "transport/byte_budget.hpp"

namespace mcpgate::asks {

class Waiter;

// One call that a person must answer, from its event until its caller knows how it ended. ask_machine.hpp has the ways
// between its states. The row in the store is the truth, and each change of it is guarded by the state before.
struct Ask {
  enum class State : std::uint8_t { recording, open, allowed, denied, dispatched, finished, gone };
  static constexpr std::string_view table = "asks";
  static constexpr std::string_view inputs_table = "ask_inputs";

  // The part that changes.
  struct Stage {
    State state = State::recording;
    store::Time deadline;             // of this state
    std::string note;                 // what a repeat is told, once denied or finished
    store::ReplicaId runner = 0;      // once dispatched
    std::vector<policy::Vote> votes;  // while it is open: the allows so far, of the several that it needs

    [[nodiscard]] bool is_past(const Stage& other) const {
      return std::pair(state, votes.size()) > std::pair(other.state, other.votes.size());
    }
  };

  events::Use use;
  Stage stage;
  store::Time asked;
  std::string fingerprint;  // what a repeat must share with it
  // For an ask of a connection session, that session's Mcpgate-Session header, perhaps empty.
  std::optional<std::string> lane;
  // The connection session that carried a call which was announced into an API session.
  std::string carrier;
  bool needs_person = false;
  policy::Approvers approvers;
  bool waits_for_siblings = false;
  Coverage coverage;
  bool sets_marks = false;

  // Not stored.
  bool runs_here = false;
  std::shared_ptr<Waiter> waiter;
  std::optional<mcp::Reply> undelivered;
  transport::ByteBudget::Lease undelivered_lease;

  [[nodiscard]] State state() const { return stage.state; }
  [[nodiscard]] bool has_vote_of(std::string_view principal) const {
    return std::ranges::count(stage.votes, principal, &policy::Vote::principal) != 0;
  }
  [[nodiscard]] bool may_still_run() const { return state() == State::open || state() == State::allowed; }

  // Under `approvals.in_host`. A host that runs the call itself tells of the answer only afterwards, too late for a
  // mark.
  [[nodiscard]] bool suits_host_prompt() const {
    return !needs_person && approvers.empty() && !(sets_marks && use.runs_in_host());
  }

  static Ask from_row(const store::Row& row);
  // The change that takes the row from this ask's stage to the given one.
  [[nodiscard]] store::Change change_to(const Stage& next) const;
  [[nodiscard]] store::Change input_erasure() const;
};

// A caller's place at an ask. What is public belongs to the loop that made it.
class Waiter {
 public:
  store::EventId ask_id;
  policy::Approvers approvers;  // who were asked
  bool took_over = false;       // the ask is an earlier call's
  bool running = false;         // and that call had been dispatched
  bool approved = false;
  bool suits_host_prompt = false;
  std::string always_covers;  // only for such a prompt
  std::optional<mcp::Reply> reply;
  transport::Wakeup wakeup;

 private:
  friend class Asks;
  transport::Loop* loop_ = &transport::Loop::current();
  std::shared_ptr<Ask> ask_;
};

}  // namespace mcpgate::asks
