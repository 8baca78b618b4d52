#pragma once

#include <atomic>
#include <expected>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "proxy/events/shapes.hpp"
#include "proxy/sessions/memories.hpp"
#include "proxy/sessions/session_record.hpp"

namespace mcpgate::sessions {

// An API session that is in use: its row, and what is made from it. Thread-safe.
class ApiSession {
 public:
  ApiSession(SessionRecord record, std::shared_ptr<SharedMemory> memory)
      : id_(record.id), memory_(std::move(memory)), record_(std::make_shared<const SessionRecord>(std::move(record))) {}

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::shared_ptr<SharedMemory>& memory() const { return memory_; }
  [[nodiscard]] std::shared_ptr<const SessionRecord> record() const;
  // Null once the session is archived or deleted.
  [[nodiscard]] std::shared_ptr<const config::Agent> agent(const Snapshot& snapshot);
  // An older revision is ignored.
  void update(SessionRecord record);

 private:
  friend class ApiSessions;

  const std::string id_;
  const std::shared_ptr<SharedMemory> memory_;
  std::atomic<transport::Clock::time_point> last_used_ = transport::Clock::now();
  mutable std::mutex mutex_;
  std::shared_ptr<const SessionRecord> record_;
  std::shared_ptr<const config::Agent> bound_agent_;
  std::uint64_t bound_generation_ = 0;
};

struct SessionError {
  int status = 503;
  std::string message = "The gateway cannot use its store.";

  static SessionError not_found() { return {404, "There is no session with this id."}; }
  static SessionError archived() { return {409, "The session is archived."}; }
  static SessionError other_agent() { return {403, "This key names an agent, and may use no other."}; }
};

// A cache of the API sessions in the store. Thread-safe.
class ApiSessions {
 public:
  using Loaded = std::expected<std::shared_ptr<ApiSession>, SessionError>;

  ApiSessions(store::Store& store, Memories& memories) : store_(store), memories_(memories) {}

  // One that is not in the cache gets its memory back from the log, as far as that can tell.
  transport::Task<Loaded> load(std::string id);
  // For an MCP caller, who becomes the owner of a session that has none.
  transport::Task<Loaded> admit(events::Author caller, const Snapshot& snapshot);
  // Commits a changed copy of the session's record, with the events that tell of it. A conflict is a 409.
  transport::Task<std::optional<SessionError>> save(ApiSession& session, SessionRecord changed, store::Commit commit);
  // After its row was erased.
  static void forget(ApiSession& session);
  // Past `most`, those of the creators who have most go too, the longest unused first.
  void unload_idle(transport::Duration idle_limit, std::size_t most);
  std::vector<std::shared_ptr<ApiSession>> unload(const std::function<bool(std::string_view id)>& selected);
  [[nodiscard]] std::set<std::string> loaded_ids();
  [[nodiscard]] std::vector<Memories::Held> loaded_memories();

 private:
  store::Store& store_;
  Memories& memories_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ApiSession>, std::less<>> loaded_;
};

}  // namespace mcpgate::sessions
