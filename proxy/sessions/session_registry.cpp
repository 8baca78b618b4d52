#include "proxy/sessions/session_registry.hpp"

#include <algorithm>
#include <ranges>

#include "mcp/json/writer.hpp"
#include "proxy/events/stored_payload.hpp"
#include "proxy/sessions/host.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::sessions {
namespace {

store::NewEvent updated_event(const Session& session, const config::Agent& agent, const Snapshot& snapshot) {
  return {.type = "session.updated",
          .facets = {.session_id = session.id, .principal = session.owner->actor.principal},
          .details = json::Object()
                         .string("policy_digest", snapshot.config.digest)
                         .string("agent_id", agent.id)
                         .number("agent_version", snapshot.agent_versions.at(agent.id))
                         .take()};
}

void tell_hosts_of_list_changes(const std::shared_ptr<Session>& session) {
  session->loop.post([session] {
    for (const auto& [key, host] : session->live->hosts) host->announce_list_changes();
  });
}

}  // namespace

SessionRegistry::SessionRegistry(const Parts& parts, std::string_view master_key)
    : parts_(parts), saved_(parts.store, master_key) {
  parts.places.let_to(*this);
}

std::string SessionRegistry::stateless_key(const Opening& opening) {
  const policy::Actor& actor = opening.identity->actor;
  std::string key(opening.place);
  key.append(1, '\0').append(actor.principal).append(1, '\0').append(opening.api ? opening.api->id() : "");
  return key.append(1, '\0').append(actor.agent).append(1, '\0').append(opening.lane);
}

std::shared_ptr<Session> SessionRegistry::open(const Opening& opening, std::string client) {
  const std::lock_guard lock(mutex_);
  return open_locked(opening, std::move(client));
}

std::shared_ptr<Session> SessionRegistry::find_or_open(const Opening& opening) {
  const std::string key = stateless_key(opening);
  const std::lock_guard lock(mutex_);
  const auto found = stateless_.find(key);
  if (found == stateless_.end()) return open_locked(opening, {});
  found->second->last_active = transport::Clock::now();
  return found->second;
}

bool SessionRegistry::make_room_locked(const auth::Identity& caller) {
  if (by_handle_.size() < parts_.snapshots.get()->config.limits.sessions) return true;
  const auto own = held_.find(caller.actor.principal);
  const std::size_t callers = own == held_.end() ? 0 : own->second;
  std::shared_ptr<Session> weakest;
  std::tuple<std::size_t, bool, bool, bool, transport::Clock::time_point> weakest_claim;
  for (const auto& [id, session] : by_handle_) {
    const auto held = held_.find(session->owner->actor.principal);
    const bool busy = session->requests != 0;
    // Nobody gives way to one who holds more, and a busy session only where that evens things out.
    if (held->second < callers + (busy ? 2 : 0)) continue;
    const std::tuple claim_to_stay(SIZE_MAX - held->second, held != own, busy, session->streams > 0,
                                   session->last_active.load());
    if (weakest && claim_to_stay >= weakest_claim) continue;
    weakest = session;
    weakest_claim = claim_to_stay;
  }
  if (weakest) close_locked(weakest);
  return weakest != nullptr;
}

std::shared_ptr<Session> SessionRegistry::add_locked(const Opening& opening, const SavedSession& saved,
                                                     std::shared_ptr<SharedMemory> memory) {
  if (!make_room_locked(*opening.identity)) return nullptr;
  std::shared_ptr<Session> session(new Session{.id = opening.api ? opening.api->id() : saved.handle,
                                               .handle = saved.handle,
                                               .api = opening.api,
                                               .loop = parts_.loops.next(),
                                               .owner = opening.identity,
                                               .lane = saved.lane,
                                               .project = std::string(opening.project),
                                               .opened_after = saved.opened_after,
                                               .name = saved.client.empty() ? stateless_key(opening) : saved.handle,
                                               .memory = std::move(memory)});
  ++held_[session->owner->actor.principal];
  if (saved.client.empty()) stateless_[session->name] = session;
  return by_handle_[saved.handle] = session;
}

std::shared_ptr<Session> SessionRegistry::open_locked(const Opening& opening, std::string client) {
  const SavedSession saved{.handle = new_session_id(opening.place),
                           .principal = opening.identity->actor.principal,
                           .agent = opening.identity->actor.agent,
                           .api_id = opening.api ? opening.api->id() : "",
                           .lane = std::string(opening.lane),
                           .opened_after = parts_.store.head(),
                           .client = std::move(client)};
  std::shared_ptr<Session> session =
      add_locked(opening, saved, opening.api ? opening.api->memory() : parts_.memories.fresh());
  if (!session) return nullptr;
  if (keeps_rows_of(*session)) saved_.save(saved, session->name);

  const std::shared_ptr<const Snapshot> snapshot = parts_.snapshots.get();
  constexpr std::size_t longest_label = 128;
  const auto label = [&](std::string_view key) {
    return events::stored_text(*snapshot->secrets, opening.client_info[key].string(), longest_label);
  };
  parts_.journal.append(events::authored_event(opening.api ? "gateway.client_connected" : session_opened_type,
                                               {opening.identity.get(), opening.address, session->id},
                                               json::Object()
                                                   .string("agent", opening.identity->actor.agent)
                                                   .optional_string("client", label("name"))
                                                   .optional_string("client_version", label("version"))
                                                   .optional_string("project", opening.project)
                                                   .take()));
  return session;
}

std::shared_ptr<Session> SessionRegistry::find(std::string_view handle) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_handle_.find(handle);
  return found == by_handle_.end() ? nullptr : found->second;
}

std::set<std::string> SessionRegistry::principals() const {
  const std::lock_guard lock(mutex_);
  const auto names = std::views::keys(held_);
  return {names.begin(), names.end()};
}

void SessionRegistry::close(const std::shared_ptr<Session>& session) {
  const std::lock_guard lock(mutex_);
  close_locked(session);
}

void SessionRegistry::close_stateless(const Opening& opening) {
  const std::lock_guard lock(mutex_);
  if (const auto found = stateless_.find(stateless_key(opening)); found != stateless_.end())
    close_locked(std::shared_ptr(found->second));
}

void SessionRegistry::close_lane(const auth::Identity& caller, std::string_view lane) {
  for (const std::shared_ptr<Session>& session : all()) {
    if (session->lane == lane && session->belongs_to(caller)) close(session);
  }
}

void SessionRegistry::close_locked(const std::shared_ptr<Session>& session) {
  if (unload_locked(session) && keeps_rows_of(*session)) saved_.erase(session->handle, session->name);
}

bool SessionRegistry::unload_locked(const std::shared_ptr<Session>& session) {
  const auto listed = by_handle_.find(session->handle);
  if (listed == by_handle_.end() || listed->second != session) return false;
  session->loop.post([session] {
    session->live->closed = true;
    for (const auto& [key, host] : std::exchange(session->live->hosts, {})) host->close();
    for (const auto& [id, task] : std::exchange(session->live->tasks, {})) task->wakeup.notify();
  });
  if (const auto held = held_.find(session->owner->actor.principal); --held->second == 0) held_.erase(held);
  stateless_.erase(session->name);
  by_handle_.erase(listed);
  return true;
}

std::vector<std::shared_ptr<Session>> SessionRegistry::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Session>> sessions;
  sessions.reserve(by_handle_.size());
  for (const auto& [id, session] : by_handle_) sessions.push_back(session);
  return sessions;
}

void SessionRegistry::close_within(const ApiSession& api) {
  for (const std::shared_ptr<Session>& session : all()) {
    if (session->api.get() == &api) close(session);
  }
}

void SessionRegistry::announce_list_changes(const ApiSession* within) const {
  for (const std::shared_ptr<Session>& session : all()) {
    if (within == nullptr || session->api.get() == within) tell_hosts_of_list_changes(session);
  }
}

void SessionRegistry::announce_list_changes_to(std::string_view principal) const {
  for (const std::shared_ptr<Session>& session : all()) {
    if (session->owner->actor.principal == principal) tell_hosts_of_list_changes(session);
  }
}

void SessionRegistry::follow_reload(const std::shared_ptr<const Snapshot>& previous,
                                    const std::shared_ptr<const Snapshot>& next) {
  // A copy of the agent for each of thousands of sessions would flood the log, so only those in use now get one.
  constexpr std::size_t most_copied_bytes = std::size_t{128} << 10U;
  std::size_t copied_bytes = 0;
  std::multimap<transport::Clock::time_point, std::shared_ptr<Session>, std::greater<>> latest_first;
  for (const std::shared_ptr<Session>& session : all()) latest_first.emplace(session->last_active, session);
  for (const auto& [last_active, session] : latest_first) {
    const auto before = agent_of(*session, *previous);
    const auto after = agent_of(*session, *next);
    if (!before || !after) {
      close(session);
      continue;
    }
    const bool redefined = before->definition != after->definition;
    if (redefined && !session->api) session->agent_change_unrecorded = copied_bytes >= most_copied_bytes;
    if (redefined && !session->api && copied_bytes < most_copied_bytes) {
      store::NewEvent event = updated_event(*session, *after, *next);
      event.fields = json::Object().raw("agent", PinnedAgent::of(*after, *next).shown_in_session()).take();
      copied_bytes += event.fields.size();
      parts_.journal.append(std::move(event));
    }
    if (redefined || previous->servers != next->servers) tell_hosts_of_list_changes(session);
  }
}

void SessionRegistry::close_owned_by(const std::function<bool(const auth::Identity&)>& selected) {
  for (const std::shared_ptr<Session>& session : all()) {
    if (selected(*session->owner)) close(session);
  }
}

void SessionRegistry::sweep() {
  const transport::Duration idle_limit = transport::as_duration(parts_.snapshots.get()->config.limits.session_idle);
  const auto now = transport::Clock::now();
  for (const std::shared_ptr<Session>& session : all()) {
    if (session->requests == 0 && session->streams == 0 && now - session->last_active.load() > idle_limit)
      close(session);
  }
  parts_.api_sessions.unload_idle(idle_limit, parts_.snapshots.get()->config.limits.sessions);
}

transport::Task<> SessionRegistry::keep_memories_small() {
  std::vector<Memories::Held> memories = parts_.api_sessions.loaded_memories();
  for (const std::shared_ptr<Session>& session : all()) {
    if (!session->api) memories.push_back({session->owner->actor.principal, session->memory});
  }
  return parts_.memories.keep_small(std::move(memories), parts_.snapshots.get()->config.limits.buffered_bytes / 2);
}

void record_agent_change(Session& session, const config::Agent& agent, const Snapshot& snapshot,
                         events::Journal& journal) {
  if (session.agent_change_unrecorded && session.agent_change_unrecorded.exchange(false))
    journal.append(updated_event(session, agent, snapshot));
}

transport::Task<> SessionRegistry::unload_all() {
  for (const std::shared_ptr<Session>& session : all()) {
    const std::lock_guard lock(mutex_);
    unload_locked(session);
  }
  // Each loop runs what it is posted in order, so a tour of them ends after the last closing.
  for (std::size_t index = 0; index < parts_.loops.size(); ++index)
    co_await transport::on_loop(parts_.loops[index], transport::sleep_for({}));
}

}  // namespace mcpgate::sessions
