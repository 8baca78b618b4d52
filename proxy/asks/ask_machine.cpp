#include "proxy/asks/ask_machine.hpp"

namespace mcpgate::asks {
namespace {

using events::Outcome;
using State = Ask::State;

std::string outcome_note(const Ask& ask, Outcome outcome) {
  const std::string intro = "This call was approved as " + ask.use.id.text() + " and was sent to the server earlier";
  if (outcome == Outcome::unknown)
    return intro + ", but its outcome is unknown. Check whether it took effect before you repeat it.";
  return intro + (outcome == Outcome::completed ? ", and it completed" : ", and the tool reported an error") +
         ". It was not run again, and its result is no longer at hand.";
}

// One member for each happening.
struct Stepper {
  const Ask& ask;
  store::Time now;
  const config::Approvals& settings;

  [[nodiscard]] store::Time after(config::Seconds time) const {
    return now + std::chrono::duration_cast<store::Time::duration>(time);
  }
  [[nodiscard]] Ask::Stage stage(State state, std::string note = {}) const {
    return {state, after(settings.grant_ttl), std::move(note), ask.stage.runner};
  }
  [[nodiscard]] bool is_in_time(State state) const { return ask.state() == state && now < ask.stage.deadline; }

  std::optional<Step> operator()(const happening::Recorded& /*recorded*/) const {
    if (ask.state() != State::recording) return {};
    return Step{.next = {State::open, after(settings.ask_ttl)}};
  }

  std::optional<Step> operator()(const happening::Answered& answer) const {
    if (!is_in_time(State::open)) return {};
    if (!answer.allow) {
      return Step{.next = stage(State::denied, answer.denial),
                  .erases_input = true,
                  .closure = Closure{"rejected", mcp::Reply::tool_error(answer.denial)}};
    }
    if (ask.has_vote_of(answer.vote.principal)) return {};
    if (ask.approvers.are_several()) {
      Ask::Stage counted = ask.stage;
      counted.votes.push_back(answer.vote);
      if (!ask.approvers.lacking(counted.votes).empty())
        return answer.reported ? std::nullopt : std::optional(Step{.next = std::move(counted)});
    }
    // A host that collects its approval does not send the input again, so it is kept for the last check.
    return Step{.next = stage(answer.reported ? State::gone : State::allowed),
                .erases_input = answer.reported || !ask.use.runs_in_host()};
  }

  std::optional<Step> operator()(const happening::Spent& spent) const {
    if (!is_in_time(State::allowed) || ask.runs_here) return {};
    if (ask.use.runs_in_host()) return Step{.next = stage(State::gone), .erases_input = true, .hands_to_host = true};
    return Step{.next = {.state = State::dispatched, .runner = spent.runner}};
  }

  std::optional<Step> operator()(const happening::Reported& /*reported*/) const {
    if (ask.state() != State::allowed || !ask.use.runs_in_host()) return {};
    return Step{.next = stage(State::gone), .erases_input = true};
  }

  std::optional<Step> operator()(const happening::Finished& finished) const {
    if (ask.state() != State::dispatched) return {};
    if (finished.delivered || finished.outcome == Outcome::not_run) return Step{.next = stage(State::gone)};
    return Step{.next = stage(State::finished, outcome_note(ask, finished.outcome))};
  }

  std::optional<Step> operator()(const happening::Orphaned& /*orphaned*/) const {
    return ask.runs_here ? std::nullopt : (*this)(happening::Finished{Outcome::unknown});
  }

  std::optional<Step> operator()(const happening::Collected& /*collected*/) const {
    if (ask.state() != State::denied && ask.state() != State::finished) return {};
    return Step{.next = stage(State::gone)};
  }

  std::optional<Step> operator()(const happening::Closed& closed) const {
    if (!ask.may_still_run()) return {};
    // A host may have read the approval in the log, and run the call.
    // A restored store does not know what became of its asks.
    const bool may_have_run =
        (ask.use.runs_in_host() && ask.state() == State::allowed) || closed.closure.code == "restored";
    return Step{.next = stage(closed.held_elsewhere ? State::denied : State::gone,
                              std::string(first_text(closed.closure.reply.body))),
                .erases_input = true,
                .closure = closed.closure,
                .outcome = may_have_run ? Outcome::unknown : Outcome::not_run};
  }

  std::optional<Step> operator()(const happening::TimePassed& passed) const {
    if (now < ask.stage.deadline) return {};
    if (!ask.may_still_run()) return (*this)(happening::Collected{});
    const bool unanswered = ask.state() == State::open;
    const Closure closure{
        unanswered ? "expired" : "approval_expired",
        mcp::Reply::tool_error(unanswered ? "The request for approval expired unanswered. The call was not run."
                                          : "The approval expired unused. The call was not run.")};
    return (*this)(happening::Closed{closure, passed.held_elsewhere});
  }
};

}  // namespace

std::optional<Step> step(const Ask& ask, const Happening& happened, store::Time now,
                         const config::Approvals& settings) {
  return std::visit(Stepper{ask, now, settings}, happened);
}

bool may_take_over(const Ask& ask, const Repeater& repeater, store::Time now) {
  const bool same_session = ask.use.facets.session_id == repeater.session_id || ask.carrier == repeater.session_id;
  const bool successor = ask.lane && ask.lane == repeater.lane && repeater.session_opened_after >= ask.use.id.seq;
  const bool current = ask.state() == State::dispatched || now < ask.stage.deadline;
  return !ask.waiter && current && (same_session || successor);
}

Tidings tidings_of(const Ask& ask, bool sibling_waits) {
  if (ask.state() == State::denied || ask.state() == State::finished || ask.state() == State::gone)
    return Tidings::ending;
  const bool held_back = ask.runs_here || (ask.waits_for_siblings && sibling_waits);
  return ask.state() == State::allowed && !held_back ? Tidings::approval : Tidings::none;
}

std::string_view first_text(json::Value result) {
  const json::Value content = result["content"];
  return content.size() == 0 ? "" : (*content.elements().begin())["text"].string();
}

}  // namespace mcpgate::asks
