#pragma once

#include <memory>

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

 private:
  store::Read<void> recall(std::string session_id, store::Seq after, SharedMemory& memory);

  store::Store& store_;
  fleet::Fleet& fleet_;
  transport::Workers& workers_;
  const Snapshots& snapshots_;
  transport::Digest fingerprint_key_;
  transport::Digest sealing_key_;
};

// The text blocks of a `user.message` as the one message that `auto` reads.
std::string words_of_message(json::Value content);

}  // namespace mcpgate::sessions
