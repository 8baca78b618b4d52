#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "transport/loop.hpp"

namespace mcpgate::fleet {

// Tells holds and streams that the gateway is stopping, and counts the work that it must wait for. Thread-safe.
class Drain {
 public:
  // `relay` is the replica through which a request came, if any. Its drain ends that request's waiting too.
  [[nodiscard]] bool begun(std::int64_t relay = 0) const { return begun_ || (relay != 0 && is_leaving(relay)); }
  void begin(std::int64_t relay = 0);
  // Runs the callback on this loop once the drain has begun, unless the result has been destroyed by then.
  [[nodiscard]] std::shared_ptr<void> on_begin(transport::Callback callback, std::int64_t relay = 0);

  class Work {
   public:
    explicit Work(Drain& drain) : drain_(drain) { ++drain_.work_; }
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;
    ~Work() { --drain_.work_; }

   private:
    Drain& drain_;
  };
  // Returns when no work is left, or at the deadline.
  [[nodiscard]] transport::Task<> finished(transport::Clock::time_point deadline) const;

 private:
  struct Listener;
  struct Entry {
    transport::Loop* loop = nullptr;
    std::weak_ptr<Listener> listener;
    std::int64_t relay = 0;
  };

  [[nodiscard]] bool is_leaving(std::int64_t relay) const;

  std::atomic<bool> begun_ = false;
  std::atomic<std::size_t> work_ = 0;
  mutable std::mutex mutex_;
  std::set<std::int64_t> leaving_;
  std::map<const Listener*, Entry> listeners_;
};

}  // namespace mcpgate::fleet
