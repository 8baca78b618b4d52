#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "proxy/fleet/fleet.hpp"
#include "proxy/sessions/shared_memory.hpp"
#include "proxy/sessions/snapshot.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::sessions {

// Where a session's memory comes from. Thread-safe.
class Memories {
 public:
  // A row's state is its session's id.
  static constexpr const char* table = "session_memories";

  Memories(store::Store& store, fleet::Fleet& fleet, transport::Workers& workers, const Snapshots& snapshots,
           std::string_view master_key);

  [[nodiscard]] std::shared_ptr<SharedMemory> fresh() const;
  // What a replica saved when it handed the session over, if one did, and what the log can tell of the time since.
  store::Read<std::shared_ptr<SharedMemory>> recover(std::string session_id, store::Seq opened_after);
  // The memory must know all that the log has of the session.
  [[nodiscard]] store::Change saving(const std::string& session_id, SharedMemory& memory) const;
  // For a session that is about to learn what the log will not show under its id. Until it is saved, it is lost if its
  // replica is.
  void mark_unrecoverable(const std::string& session_id);

  struct Held {
    std::string principal;
    std::shared_ptr<SharedMemory> memory;
  };
  // One at a time. Shrinks the memories that have been idle for a minute. While all together are over the budget, it
  // also shrinks, and then empties, those of whoever holds most. `auto` asks where it lacks what it has dropped.
  transport::Task<> keep_small(std::vector<Held> memories, std::size_t budget);
  // As of the last keep_small().
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void shrink(SharedMemory& memory) const;
  void shrink_all(const std::vector<Held>& memories, std::size_t budget);
  store::Read<void> recall(std::string session_id, store::Seq after, SharedMemory& memory);

  store::Store& store_;
  fleet::Fleet& fleet_;
  transport::Workers& workers_;
  const Snapshots& snapshots_;
  transport::Digest fingerprint_key_;
  transport::Digest sealing_key_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace mcpgate::sessions
