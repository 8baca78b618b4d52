#pragma once

#include <atomic>
#include <mutex>

#include "policy/auto/session_memory.hpp"
#include "transport/workers.hpp"

namespace mcpgate::sessions {

// A session's memory, for any thread: an API session's calls come over connections that live on several loops.
class SharedMemory {
 public:
  explicit SharedMemory(std::string_view fingerprint_key) : memory_(fingerprint_key) {}

  // `co_await use(…)` gives the memory to `work`. It goes to a worker if it is `slow`, and also if the memory is in
  // use, since a loop must not wait for a worker that has it.
  template <typename Work>
  auto use(transport::Workers& workers, std::string_view principal, bool slow, Work work) {
    std::unique_lock lock(mutex_, std::defer_lock);
    const bool at_once = !slow && lock.try_lock() && !memory_.has_unread_text();
    if (lock && !at_once) lock.unlock();
    return workers.run_if(!at_once, principal, [this, lock = std::move(lock), work = std::move(work)]() mutable {
      std::unique_lock held = std::move(lock);
      if (!held) held.lock();
      used_ = true;
      return work(caught_up());
    });
  }

  // Waits for whoever has the memory. For one that is not shared yet, or no longer in use.
  template <typename Work>
  auto use_now(Work work) {
    const std::scoped_lock lock(mutex_);
    return work(caught_up());
  }

  // The session has had a result that the memory was not shown.
  void miss_result() { missed_result_.store(true, std::memory_order_relaxed); }

 private:
  friend class Memories;

  policy::SessionMemory& caught_up() {
    if (missed_result_.exchange(false)) memory_.mark_results_lost();
    return memory_;
  }

  std::mutex mutex_;
  std::atomic<bool> missed_result_ = false;
  policy::SessionMemory memory_;

  // For Memories::keep_small().
  std::atomic<bool> used_ = true;  // since it was last weighed
  std::size_t bytes_ = 0;
  transport::Clock::time_point idle_since_;
  enum class Shrunk : std::uint8_t { no, rested, emptied } shrunk_ = Shrunk::no;
};

}  // namespace mcpgate::sessions
