#include "proxy/asks/ask_index.hpp"

#include <algorithm>

namespace mcpgate::asks {

void AskIndex::add(const std::shared_ptr<Ask>& ask) {
  by_nonce_.emplace(ask->use.id.nonce, ask);
  by_fingerprint_.emplace(ask->fingerprint, ask);
  enter_state(ask);
}

void AskIndex::set_stage(const std::shared_ptr<Ask>& ask, Ask::Stage stage) {
  if (ask->state() == Ask::State::gone) return;
  leave_state(*ask);
  ask->stage = std::move(stage);
  enter_state(ask);
  if (ask->state() != Ask::State::gone) return;
  const auto [first, last] = by_fingerprint_.equal_range(ask->fingerprint);
  by_fingerprint_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == ask; }));
  by_nonce_.erase(ask->use.id.nonce);
}

void AskIndex::enter_state(const std::shared_ptr<Ask>& ask) {
  if (ask->state() <= Ask::State::open) ++unanswered_[ask->use.facets.principal];
  if (ask->state() == Ask::State::open) open_.emplace(ask->use.id.seq, ask);
  if (ask->may_still_run()) by_session_[ask->use.facets.session_id].emplace(ask->use.id.seq, ask);
}

void AskIndex::leave_state(const Ask& ask) {
  const store::Facets& facets = ask.use.facets;
  if (ask.state() <= Ask::State::open && --unanswered_[facets.principal] == 0) unanswered_.erase(facets.principal);
  if (!ask.may_still_run()) return;
  open_.erase(ask.use.id.seq);
  BySeq& siblings = by_session_[facets.session_id];
  siblings.erase(ask.use.id.seq);
  if (siblings.empty()) by_session_.erase(facets.session_id);
}

std::shared_ptr<Ask> AskIndex::by_nonce(const std::string& nonce) const {
  const auto found = by_nonce_.find(nonce);
  return found == by_nonce_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Ask>> AskIndex::by_fingerprint(const std::string& fingerprint) const {
  std::vector<std::shared_ptr<Ask>> found;
  for (auto [entry, last] = by_fingerprint_.equal_range(fingerprint); entry != last; ++entry)
    found.push_back(entry->second);
  return found;
}

const AskIndex::BySeq& AskIndex::of_session(const std::string& session_id) const {
  static const BySeq none;
  const auto found = by_session_.find(session_id);
  return found == by_session_.end() ? none : found->second;
}

std::size_t AskIndex::unanswered_count(const std::string& principal) const {
  const auto found = unanswered_.find(principal);
  return found == unanswered_.end() ? 0 : found->second;
}

}  // namespace mcpgate::asks
