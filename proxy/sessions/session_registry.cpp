#include "proxy/sessions/session_registry.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/events/stored_payload.hpp"
#include "proxy/sessions/host.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::sessions {
namespace {

store::NewEvent updated_event(const Session& session, const config::Agent& agent, const Snapshot& snapshot) {
  const std::string described = PinnedAgent::of(agent, snapshot).shown_in_session();
  return {.type = "session.updated",
          .facets = {.session_id = session.id, .principal = session.owner->actor.principal},
          .fields = json::Object().raw("agent", described).take(),
          .details = json::Object().string("policy_digest", snapshot.config.digest).take()};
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
  // A caller at the limit displaces its own sessions before anyone else's.
  const auto claim_to_stay = [&](const Session& session) {
    return std::tuple(session.owner->actor.principal != caller.actor.principal, session.streams > 0,
                      session.last_active.load());
  };
  std::shared_ptr<Session> weakest;
  for (const auto& [id, session] : by_handle_) {
    if (session->requests == 0 && (!weakest || claim_to_stay(*session) < claim_to_stay(*weakest))) weakest = session;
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

void SessionRegistry::close(const std::shared_ptr<Session>& session) {
  const std::lock_guard lock(mutex_);
  close_locked(session);
}

void SessionRegistry::close_stateless(const Opening& opening) {
  const std::lock_guard lock(mutex_);
  if (const auto found = stateless_.find(stateless_key(opening)); found != stateless_.end())
    close_locked(std::shared_ptr(found->second));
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
  for (const std::shared_ptr<Session>& session : all()) {
    const auto before = agent_of(*session, *previous);
    const auto after = agent_of(*session, *next);
    if (!before || !after) {
      close(session);
      continue;
    }
    const bool redefined = before->definition != after->definition;
    if (redefined && !session->api) parts_.journal.append(updated_event(*session, *after, *next));
    if (redefined || previous->servers != next->servers) tell_hosts_of_list_changes(session);
  }
}

void SessionRegistry::close_disowned(const auth::Authenticator& authenticator) {
  for (const std::shared_ptr<Session>& session : all()) {
    if (!authenticator.keeps_session_of(*session->owner)) close(session);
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
