// The life of an ask as its caller sees it.
#include <algorithm>

#include "mcp/json/footprint.hpp"
#include "proxy/asks/asks.hpp"

namespace mcpgate::asks {

using transport::Task;

Asks::AskPtr Asks::find(const store::EventId& id) const {
  AskPtr ask = index_.by_nonce(id.nonce);
  return ask && ask->use.id.seq == id.seq ? ask : nullptr;
}

void Asks::seat(const AskPtr& ask, const std::shared_ptr<Waiter>& waiter) const {
  waiter->suits_host_prompt = parts_.config.get()->approvals.in_host && ask->suits_host_prompt();
  if (waiter->suits_host_prompt) waiter->always_covers = StandingApproval::words_for_lasting(*ask);
  ask->waiter = waiter;
  waiter->ask_ = ask;
  waiter->ask_id = ask->use.id;
  waiter->approvers = ask->approvers;
  waiter->running = ask->state() == Ask::State::dispatched;
}

void Asks::let_go(Ask& ask) {
  ask.waiter = nullptr;
  holders_.release(ask);
}

Task<std::expected<void, AskError>> Asks::join(AskedCall& call, std::shared_ptr<Waiter> waiter) {
  follow_clock();
  const AskPtr twin = co_await take_over(call);
  if (!twin) co_return co_await record(call, std::move(waiter));
  waiter->took_over = true;
  seat(twin, waiter);
  offer(*twin);
  co_return std::expected<void, AskError>();
}

bool Asks::attend(const store::EventId& id, const std::shared_ptr<Waiter>& waiter) {
  const AskPtr ask = find(id);
  if (!ask) return false;
  // An earlier poll may hang on a dead connection, so the latest takes its place.
  seat(ask, waiter);
  holders_.hold(*ask);
  offer(*ask);
  return true;
}

std::vector<Asks::AskPtr> Asks::twins(const AskedCall& call) const {
  std::vector<AskPtr> found = index_.by_fingerprint(call.fingerprint);
  std::erase_if(found, [&](const AskPtr& ask) { return !may_take_over(*ask, call.repeater, parts_.now()); });
  // An answer is never passed over for an open question.
  std::ranges::sort(found, {},
                    [](const auto& ask) { return std::pair(-static_cast<int>(ask->state()), ask->use.id.seq); });
  return found;
}

Task<Asks::AskPtr> Asks::take_over(const AskedCall& call) {
  const auto held_elsewhere = [&](const AskPtr& ask) { return holders_.elsewhere(*ask); };
  co_await fleet_.catch_up();
  // The replica that holds a twin may have died, or have just lost its caller.
  if (std::ranges::any_of(twins(call), held_elsewhere)) co_await parts_.places.peers().synchronize();
  for (const AskPtr& twin : twins(call)) {
    if (twin->waiter || !co_await holders_.claim(*twin) || twin->waiter) continue;
    if (twin->state() != Ask::State::gone) co_return twin;
    holders_.release(*twin);
  }
  co_return nullptr;
}

Task<std::expected<void, AskError>> Asks::record(AskedCall& call, std::shared_ptr<Waiter> waiter) {
  const auto ask = std::make_shared<Ask>(Ask{.use = events::Use::of(call.tool_use),
                                             .asked = parts_.now(),
                                             .fingerprint = std::move(call.fingerprint),
                                             .lane = call.repeater.lane,
                                             .carrier = std::string(call.carrier),
                                             .needs_person = call.decision->needs_person,
                                             .approvers = call.decision->approvers});
  ask->waits_for_siblings = call.waits_for_siblings;
  ask->coverage = Coverage::of(*call.decision, call.input, call.project);
  // The parts are stored and shown as they are.
  const std::string parts = ask->coverage.json();
  constexpr std::size_t most_bytes = 8192;
  if (parts.size() > most_bytes || !parts_.config.get()->policy.secrets->find(parts).empty()) ask->coverage = {};
  ask->sets_marks = !call.decision->marks.empty();
  const std::string& principal = ask->use.facets.principal;
  if (const std::size_t most = parts_.config.get()->approvals.open_asks_per_principal;
      index_.unanswered_count(principal) >= most) {
    co_return std::unexpected(
        AskError{AskError::Cause::too_many,
                 "You have " + std::to_string(most) + " calls that await approval. Wait until some are answered."});
  }
  // Only a new ask is counted: a repeat that takes one over is no new call.
  store::Commit commit = events::commit_of(std::move(call.tool_use));
  const controls::Rates::Count count(parts_.rates, call.decision->limits, principal, commit);
  const auto unrecorded = [&] {
    const std::optional<policy::Reason>& refusal = count.refusal();
    return std::unexpected(refusal ? AskError{AskError::Cause::too_many, refusal->message, refusal->rule} : AskError());
  };
  if (count.refusal()) co_return unrecorded();

  const Step opening = step_of(*ask, happening::Recorded{}).value();
  add_step(*ask, opening, commit);
  commit.changes.push_back(
      {.table = std::string(Ask::inputs_table), .key = ask->use.id.nonce, .value = std::move(call.sealed_input)});
  ask->waiter = waiter;
  index_.add(ask);
  holders_.hold(*ask);
  const store::Receipt receipt = co_await parts_.store.commit(std::move(commit));
  if (!receipt.ok()) let_go(*ask);
  ask->use.id.seq = receipt.first_seq;
  index_.set_stage(ask, receipt.ok() ? opening.next : Ask::Stage{Ask::State::gone});
  recorded_.notify();
  if (!receipt.ok()) co_return unrecorded();

  seat(ask, waiter);
  co_await answer_by_standing_approval(ask, call.input);
  announce_status(ask->use.facets.session_id);
  co_return std::expected<void, AskError>();
}

void Asks::leave(const std::shared_ptr<Waiter>& waiter, bool reply_delivered) {
  const AskPtr ask = waiter->ask_;
  if (ask->waiter != waiter) return;
  if (reply_delivered) take_without_waiting(ask, happening::Collected{});
  let_go(*ask);
  if (ask->waits_for_siblings) offer_to_session(ask->use.facets.session_id);
}

Task<std::expected<events::Permitted, AskError>> Asks::spend(std::shared_ptr<Waiter> waiter, store::NewEvent dispatched,
                                                             upstream::Permit::Terms terms) {
  const AskPtr ask = waiter->ask_;
  follow_clock();
  const std::optional<Step> step = step_of(*ask, happening::Spent{fleet_.self()});
  if (!step) co_return std::unexpected(AskError::lapsed());
  store::Commit commit;
  add_step(*ask, *step, commit);
  ask->runs_here = true;
  auto permitted =
      co_await parts_.journal.spend_approval(ask->use, std::move(dispatched), std::move(commit.changes), terms);
  if (permitted) {
    index_.set_stage(ask, step->next);
    co_return *std::move(permitted);
  }
  ask->runs_here = false;
  co_await reread(ask);
  if (ask->waiter != waiter) offer(*ask);
  co_return std::unexpected(permitted.error() == store::Receipt::Status::conflict ? AskError::lapsed() : AskError());
}

void Asks::finish(const std::shared_ptr<Waiter>& waiter, events::Outcome outcome, const mcp::Reply& reply,
                  bool delivered) {
  const AskPtr ask = waiter->ask_;
  ask->runs_here = false;
  if (ask->use.runs_in_host()) return;
  take_without_waiting(ask, happening::Finished{outcome, delivered});
  if (ask->waiter == waiter) let_go(*ask);
  if (ask->waiter) tell(ask->waiter, reply);
  if (ask->state() != Ask::State::finished || outcome == events::Outcome::unknown) return;
  ask->undelivered_lease = transport::ByteBudget::Lease(kept_replies_);
  if (ask->undelivered_lease.resize_within_limit(json::footprint(reply.document))) ask->undelivered = reply;
}

Task<> Asks::close(std::shared_ptr<Waiter> waiter, Closure closure) {
  co_await end_all_unrun({waiter->ask_}, std::move(closure));
}

}  // namespace mcpgate::asks
