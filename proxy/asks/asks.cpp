// Carries out the machine's steps, and ends the asks that will not run.
#include "proxy/asks/asks.hpp"

#include <algorithm>
#include <set>

#include "mcp/json/writer.hpp"
#include "proxy/asks/host_calls.hpp"

namespace mcpgate::asks {

using transport::Task;

store::Read<std::optional<store::Row>> stored_input(store::Store& store, const store::EventId& id) {
  return store.row(std::string(Ask::inputs_table), id.nonce);
}

Asks::Asks(Parts parts) : parts_(std::move(parts)) {
  fleet_.mirror({Ask::table, std::bind_front(&Asks::follow_asks, this)});
  fleet_.mirror({StandingApproval::table, std::bind_front(&Asks::follow_standing_approvals, this)});
  fleet_.follow_replicas(std::bind_front(&Asks::follow_replicas, this));
}

Task<> Asks::start() {
  co_await expire();
  expiry_.start(std::chrono::milliseconds(500), std::bind_front(&Asks::expire, this));
}

std::optional<Step> Asks::step_of(const Ask& ask, const Happening& happened) const {
  return step(ask, happened, parts_.now(), parts_.config.get()->approvals);
}

void Asks::add_step(const Ask& ask, const Step& step, store::Commit& commit) const {
  commit.changes.push_back(ask.change_to(step.next));
  if (step.erases_input) commit.changes.push_back(ask.input_erasure());
  if (step.hands_to_host) commit.changes.push_back(HostCalls::insertion(ask.use, parts_.now()));
  if (!step.closure) return;
  commit.events.push_back(events::tool_result_event(ask.use, step.outcome, step.closure->reply,
                                                    *parts_.config.get()->policy.secrets, step.closure->code));
}

// For the steps after which nothing can run, where a crash only makes a repeat hear the same again.
bool Asks::take_without_waiting(const AskPtr& ask, const Happening& happened) {
  std::optional<Step> step = step_of(*ask, happened);
  if (!step) return false;
  store::Commit commit;
  add_step(*ask, *step, commit);
  parts_.store.append(std::move(commit));
  index_.set_stage(ask, std::move(step->next));
  return true;
}

Task<> Asks::void_all(Selector selected, Closure closure) {
  revoke_standing_approvals([&](const StandingApproval& approval) { return selected(approval.scope); });
  co_await end_all_unrun(index_.select([&](const Ask& ask) { return ask.may_still_run() && selected(ask.use.facets); }),
                         std::move(closure));
}

Task<> Asks::void_asks_of(std::string session_id, Closure closure) {
  std::vector<AskPtr> asks;
  for (const auto& [seq, ask] : index_.of_session(session_id)) asks.push_back(ask);
  co_await end_all_unrun(std::move(asks), std::move(closure));
}

Task<> Asks::end_all_unrun(std::vector<AskPtr> asks, std::optional<Closure> closure) {
  std::set<std::string> sessions;
  std::vector<Task<>> endings;
  for (const AskPtr& ask : asks) {
    sessions.insert(ask->use.facets.session_id);
    endings.push_back(end_unrun(ask, closure));
  }
  co_await transport::when_all(std::move(endings));
  for (const std::string& session_id : sessions) {
    announce_status(session_id);
    offer_to_session(session_id);
  }
}

Task<> Asks::end_unrun(AskPtr ask, std::optional<Closure> closure) {
  // Answers may get in first, and then the approval is what has to end.
  for (int attempt = 0; attempt < most_tries && ask->may_still_run(); ++attempt) {
    const bool elsewhere = holders_.elsewhere(*ask);
    const std::optional<Step> step = closure ? step_of(*ask, happening::Closed{*closure, elsewhere})
                                             : step_of(*ask, happening::TimePassed{elsewhere});
    if (!step) co_return;
    store::Commit commit;
    add_step(*ask, *step, commit);
    if (!(co_await parts_.store.commit(std::move(commit))).ok()) {
      co_await reread(ask);
      continue;
    }
    index_.set_stage(ask, step->next);
    if (ask->waiter) tell(ask->waiter, step->closure->reply);
  }
}

Task<> Asks::expire() {
  follow_clock();
  const store::Time now = parts_.now();
  std::erase_if(standing_, [&](const auto& entry) {
    if (entry.second.expires <= now) parts_.store.append({.changes = {entry.second.removal()}});
    return entry.second.expires <= now;
  });
  finish_orphans();
  std::vector<AskPtr> unrun;
  for (const AskPtr& ask : index_.select([&](const Ask& candidate) { return candidate.stage.deadline <= now; })) {
    if (!ask->waiter && (!fleet_.leads() || holders_.elsewhere(*ask))) continue;
    if (ask->may_still_run()) {
      unrun.push_back(ask);
    } else {
      take_without_waiting(ask, happening::TimePassed{});
    }
  }
  co_await end_all_unrun(std::move(unrun), std::nullopt);
}

// No reply means an approval.
void Asks::tell(const std::shared_ptr<Waiter>& waiter, std::optional<mcp::Reply> reply) {
  const auto deliver = [waiter, reply = std::move(reply)] {
    waiter->approved = !reply;
    waiter->reply = reply;
    waiter->wakeup.notify();
  };
  waiter->loop_->is_current() ? deliver() : waiter->loop_->post(deliver);
}

void Asks::offer(const Ask& ask) const {
  if (!ask.waiter) return;
  const auto waits = [](const auto& sibling) {
    return sibling.second->state() == Ask::State::open && sibling.second->waiter;
  };
  const bool sibling_waits =
      ask.waits_for_siblings && std::ranges::any_of(index_.of_session(ask.use.facets.session_id), waits);
  const Tidings tidings = tidings_of(ask, sibling_waits);
  if (tidings == Tidings::approval) tell(ask.waiter, {});
  if (tidings == Tidings::ending) tell(ask.waiter, ask.undelivered.value_or(mcp::Reply::tool_error(ask.stage.note)));
}

void Asks::offer_to_session(const std::string& session_id) const {
  for (const auto& [seq, ask] : index_.of_session(session_id)) {
    if (ask->waits_for_siblings && ask->state() == Ask::State::allowed) offer(*ask);
  }
}

}  // namespace mcpgate::asks
