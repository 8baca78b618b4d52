#include "proxy/sessions/api_sessions.hpp"

#include <algorithm>
#include <ranges>

#include "proxy/events/journal.hpp"

namespace mcpgate::sessions {

using transport::Task;

std::shared_ptr<const SessionRecord> ApiSession::record() const {
  const std::lock_guard lock(mutex_);
  return record_;
}

std::shared_ptr<const config::Agent> ApiSession::agent(const Snapshot& snapshot) {
  const std::lock_guard lock(mutex_);
  if (!record_->archived_at.empty()) return nullptr;
  if (std::exchange(bound_generation_, snapshot.generation) != snapshot.generation)
    bound_agent_ = std::make_shared<const config::Agent>(record_->agent.bind(snapshot.config));
  return bound_agent_;
}

void ApiSession::update(SessionRecord record) {
  const std::lock_guard lock(mutex_);
  if (record.revision <= record_->revision) return;
  record_ = std::make_shared<const SessionRecord>(std::move(record));
  bound_generation_ = 0;
}

Task<ApiSessions::Loaded> ApiSessions::load(std::string id) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = loaded_.find(id); found != loaded_.end()) {
      found->second->last_used_ = transport::Clock::now();
      co_return found->second;
    }
  }
  if (!looks_like_id(id)) co_return std::unexpected(SessionError::not_found());
  const auto row = co_await store_.row(SessionRecord::table, id);
  if (!row || !*row) co_return std::unexpected(row ? SessionError::not_found() : SessionError());
  const auto memory = co_await memories_.recover(id, (*row)->seq - 1);
  if (!memory) co_return std::unexpected(SessionError());
  const auto session = std::make_shared<ApiSession>(SessionRecord::from_row(**row), *memory);
  const std::lock_guard lock(mutex_);
  co_return loaded_.try_emplace(std::move(id), session).first->second;
}

Task<ApiSessions::Loaded> ApiSessions::admit(events::Author caller, const Snapshot& snapshot) {
  const Loaded loaded = co_await load(std::string(caller.session_id));
  if (!loaded) co_return loaded;
  ApiSession& session = **loaded;
  const std::string& principal = caller.identity->actor.principal;
  const std::shared_ptr<const SessionRecord> record = session.record();
  if (!record->archived_at.empty())
    co_return std::unexpected(record->deleted ? SessionError::not_found() : SessionError::archived());
  if (!record->agent.open_to(*caller.identity, snapshot)) co_return std::unexpected(SessionError::other_agent());
  if (record->owner.empty()) {
    SessionRecord claimed = *record;
    claimed.owner = principal;
    const auto fault = co_await save(session, std::move(claimed),
                                     events::commit_of(events::authored_event("gateway.session_claimed", caller)));
    if (fault && session.record()->owner.empty()) co_return std::unexpected(*fault);
  }
  if (session.record()->owner != principal)
    co_return std::unexpected(SessionError{403, "The session belongs to another principal."});
  co_return loaded;
}

Task<std::optional<SessionError>> ApiSessions::save(ApiSession& session, SessionRecord changed, store::Commit commit) {
  commit.changes.push_back(changed.next_revision());
  const store::Receipt receipt = co_await store_.commit(std::move(commit));
  if (receipt.ok()) {
    ++changed.revision;
    session.update(std::move(changed));
    co_return std::nullopt;
  }
  if (const auto row = co_await store_.row(SessionRecord::table, session.id()))
    *row ? session.update(SessionRecord::from_row(**row)) : forget(session);
  if (receipt.status != store::Receipt::Status::conflict) co_return SessionError();
  co_return SessionError{409, "The session changed while this request was handled. Send it again."};
}

// It stays cached for a while, so that a load which read the row just before cannot bring it back.
void ApiSessions::forget(ApiSession& session) {
  SessionRecord gone = *session.record();
  gone.revision = std::numeric_limits<std::int64_t>::max();
  gone.archived_at = store::format_time(store::now());
  gone.deleted = true;
  session.update(std::move(gone));
}

void ApiSessions::unload_idle(transport::Duration idle_limit, std::size_t most) {
  const auto now = transport::Clock::now();
  const std::lock_guard lock(mutex_);
  std::erase_if(loaded_, [&](const auto& entry) {
    return entry.second.use_count() == 1 && now - entry.second->last_used_.load() > idle_limit;
  });
  if (loaded_.size() <= most) return;
  std::vector<std::pair<transport::Clock::time_point, std::string_view>> unused;
  for (const auto& [id, session] : loaded_) {
    if (session.use_count() == 1) unused.emplace_back(session->last_used_, id);
  }
  std::ranges::sort(unused, std::greater());
  // By how many of its creator's were used later. Of equals, the last one was used longest ago.
  std::multimap<std::size_t, std::string_view> ranked;
  std::map<std::string, std::size_t> counts;
  for (const auto& [last_used, id] : unused) ranked.emplace(counts[loaded_.find(id)->second->record()->creator]++, id);
  for (auto next = ranked.rbegin(); loaded_.size() > most && next != ranked.rend(); ++next)
    loaded_.erase(loaded_.find(next->second));
}

std::vector<Memories::Held> ApiSessions::loaded_memories() {
  const std::lock_guard lock(mutex_);
  std::vector<Memories::Held> memories;
  memories.reserve(loaded_.size());
  for (const auto& [id, session] : loaded_) memories.push_back({session->record()->creator, session->memory()});
  return memories;
}

std::vector<std::shared_ptr<ApiSession>> ApiSessions::unload(const std::function<bool(std::string_view id)>& selected) {
  std::vector<std::shared_ptr<ApiSession>> unloaded;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, session] : loaded_) {
    if (selected(id)) unloaded.push_back(session);
  }
  for (const std::shared_ptr<ApiSession>& session : unloaded) loaded_.erase(session->id());
  return unloaded;
}

std::set<std::string> ApiSessions::loaded_ids() {
  const std::lock_guard lock(mutex_);
  const auto ids = std::views::keys(loaded_);
  return {ids.begin(), ids.end()};
}

}  // namespace mcpgate::sessions
