// Keeps the asks in memory in step with their rows, which an earlier run or another replica may have written.
#include <set>

#include "proxy/asks/asks.hpp"

namespace mcpgate::asks {
namespace {

using Telling = Statuses::Telling;
using transport::Task;

}  // namespace

Asks::AskPtr Asks::learn(const std::string& nonce, const std::optional<store::Row>& row) {
  Ask stored = row ? Ask::from_row(*row)
                   : Ask{.stage = {.state = Ask::State::gone,
                                   .note = "The request for approval was closed. Check whether the call took effect "
                                           "before you repeat it."}};
  AskPtr ask = index_.by_nonce(nonce);
  if (!ask && stored.state() != Ask::State::gone) {
    ask = std::make_shared<Ask>(std::move(stored));
    index_.add(ask);
    return ask;
  }
  if (!ask || ask->state() == Ask::State::recording || !stored.stage.is_past(ask->stage)) return nullptr;
  index_.set_stage(ask, std::move(stored.stage));
  offer(*ask);
  return ask;
}

// After a commit that conflicted, or whose fate is unknown, the row says what happened.
Task<> Asks::reread(AskPtr ask) {
  const auto row = co_await parts_.store.row(std::string(Ask::table), ask->use.id.nonce);
  if (row && ask->may_still_run()) learn(ask->use.id.nonce, *row);
}

void Asks::follow_asks(fleet::Items items, fleet::Source source) {
  std::set<std::string> sessions;
  for (const store::News::Item& item : items) {
    if (const AskPtr ask = learn(item.key, item.row)) sessions.insert(ask->use.facets.session_id);
  }
  if (source == fleet::Source::start) return;
  for (const std::string& session_id : sessions) {
    set_status(session_id, parts_.places.owns(fleet::place_of(session_id)) ? Telling::of_change : Telling::none);
    offer_to_session(session_id);
  }
}

void Asks::follow_standing_approvals(fleet::Items items, fleet::Source /*source*/) {
  for (const store::News::Item& item : items) {
    standing_.erase(item.key);
    if (item.row) standing_.emplace(item.key, StandingApproval::from_row(*item.row));
  }
}

// A gateway may have died between an ask and its status event, so each session that it left waiting says so again.
void Asks::follow_replicas() {
  std::set<std::string> waiting;
  for (const auto& [seq, ask] : index_.open()) waiting.insert(ask->use.facets.session_id);
  for (const std::string& session_id : waiting) {
    const std::string_view place = fleet::place_of(session_id);
    if (fleet_.shared() && parts_.places.owns(place)) continue;
    const bool orphaned = !fleet_.shared() || !parts_.places.has_owner(place);
    set_status(session_id, orphaned && fleet_.leads() ? Telling::always : Telling::none);
  }
}

// Approved calls that were sent, or may have been, by a gateway that will never learn their outcome.
void Asks::finish_orphans() {
  const auto orphaned = [&](const Ask& ask) {
    const store::ReplicaId runner = ask.stage.runner;
    return ask.state() == Ask::State::dispatched &&
           (runner == fleet_.self() || (fleet_.leads() && !fleet_.has(runner)));
  };
  for (const AskPtr& ask : index_.select(orphaned)) {
    if (take_without_waiting(ask, happening::Orphaned{})) offer(*ask);
  }
}

// So that they stay in order, a session's status events are written by its owner if it has one.
void Asks::announce_status(const std::string& session_id) {
  const std::string_view place = fleet::place_of(session_id);
  set_status(session_id,
             parts_.places.owns(place) || !parts_.places.has_owner(place) ? Telling::of_change : Telling::none);
}

void Asks::set_status(const std::string& session_id, Telling telling) {
  std::vector<std::string> ids;
  for (const auto& [seq, ask] : index_.of_session(session_id)) {
    if (ask->state() == Ask::State::open) ids.push_back(ask->use.id.text());
  }
  statuses_.set_open_asks(session_id, std::move(ids), telling);
}

}  // namespace mcpgate::asks
