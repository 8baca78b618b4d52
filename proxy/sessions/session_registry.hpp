#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "proxy/events/shapes.hpp"
#include "proxy/fleet/places.hpp"
#include "proxy/sessions/announcements.hpp"
#include "proxy/sessions/api_sessions.hpp"
#include "proxy/sessions/saved_sessions.hpp"
#include "proxy/sessions/session.hpp"
#include "proxy/sessions/snapshot.hpp"

namespace mcpgate::sessions {

// The live sessions. Thread-safe.
class SessionRegistry final : public fleet::Places::Tenant {
 public:
  struct Parts {
    transport::Loops& loops;
    store::Store& store;
    events::Journal& journal;
    fleet::Places& places;
    const Snapshots& snapshots;
    Memories& memories;
    ApiSessions& api_sessions;
    Announcements& announcements;
  };
  SessionRegistry(const Parts& parts, std::string_view master_key);

  struct Opening {
    std::shared_ptr<const auth::Identity> identity;
    std::string_view address;
    std::string_view lane;
    json::Value client_info;
    std::shared_ptr<ApiSession> api;  // if the path names one
    std::string_view place;           // empty without replicas
    std::string_view project;
  };
  // At the limit, whoever holds the most sessions gives up the longest-idle one. Both give null if none can go.
  std::shared_ptr<Session> open(const Opening& opening, std::string client);
  // The one session of a stateless caller.
  std::shared_ptr<Session> find_or_open(const Opening& opening);
  [[nodiscard]] std::shared_ptr<Session> find(std::string_view handle) const;
  [[nodiscard]] std::size_t size() const { return all().size(); }
  [[nodiscard]] std::set<std::string> principals() const;
  // Its asks stay open, and its running calls run to their end.
  void close(const std::shared_ptr<Session>& session);
  // That of a stateless caller, if it has one.
  void close_stateless(const Opening& opening);
  // All of a caller's with this Mcpgate-Session header.
  void close_lane(const auth::Identity& caller, std::string_view lane);

  // These three also know the sessions that another replica had. The first two are for the owner of the place.
  // The session with this handle, or without one a stateless caller's; null if this caller has none.
  store::Read<std::shared_ptr<Session>> revive(const Opening& opening, std::string_view handle = {});
  // Null if the session has ended.
  store::Read<std::shared_ptr<SharedMemory>> memory_of(std::string handle);
  store::Read<bool> exists(std::string handle);

  [[nodiscard]] fleet::PlaceSet occupied() const override;
  std::vector<store::Change> move_out(const fleet::PlaceSet& places) override;

  // The MCP sessions inside an API session.
  void close_within(const ApiSession& api);

  // To every session, or to those inside one.
  void announce_list_changes(const ApiSession* within = nullptr) const;
  void close_owned_by(const std::function<bool(const auth::Identity&)>& selected);
  void announce_list_changes_to(std::string_view principal) const;
  void follow_reload(const std::shared_ptr<const Snapshot>& previous, const std::shared_ptr<const Snapshot>& next);
  // Closes those that have been idle for too long.
  void sweep();
  // On the home loop: likewise for those that only the store has.
  transport::Task<> sweep_saved();
  // Keeps what `auto` remembers to half of `limits.buffered_bytes`.
  transport::Task<> keep_memories_small();
  // Returns when every loop has let go of its sessions.
  transport::Task<> unload_all();

 private:
  static std::string stateless_key(const Opening& opening);
  std::shared_ptr<Session> open_locked(const Opening& opening, std::string client);
  std::shared_ptr<Session> add_locked(const Opening& opening, const SavedSession& saved,
                                      std::shared_ptr<SharedMemory> memory);
  bool make_room_locked(const auth::Identity& caller);
  void close_locked(const std::shared_ptr<Session>& session);
  // Another replica may carry it on.
  bool unload_locked(const std::shared_ptr<Session>& session);
  [[nodiscard]] bool keeps_rows_of(const Session& session) const;
  store::Read<std::optional<SavedSession>> find_saved(std::string name);
  [[nodiscard]] std::vector<std::shared_ptr<Session>> all() const;

  Parts parts_;

  SavedSessions saved_;

  transport::Clock::time_point next_saved_sweep_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>, std::less<>> by_handle_;
  std::map<std::string, std::shared_ptr<Session>, std::less<>> stateless_;
  std::map<std::string, std::size_t, std::less<>> held_;  // how many sessions each principal has
  // Of saved sessions that have had a user's message here, but no call yet.
  std::map<std::string, std::shared_ptr<SharedMemory>> recovered_;
};

// Before a request: records, without the agent's definition, a change that a reload left unrecorded.
void record_agent_change(Session& session, const config::Agent& agent, const Snapshot& snapshot,
                         events::Journal& journal);

}  // namespace mcpgate::sessions
