#pragma once

#include <atomic>
#include <expected>
#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "proxy/config/config.hpp"
#include "proxy/sandbox/warden.hpp"
#include "proxy/upstream/deadline.hpp"
#include "proxy/upstream/link_state.hpp"

namespace mcpgate::upstream {

// The limits that a reload changes while requests read them.
struct LiveLimits {
  void set(const config::Limits& limits);

  std::atomic<std::size_t> message_bytes;
  std::atomic<std::size_t> json_depth;
  std::atomic<std::size_t> stdio_processes;
  std::atomic<transport::Duration> call_timeout;
  std::atomic<transport::Duration> session_idle;
};

// A connection's place in the roster, from before its process starts until that is gone.
struct Seat {
  transport::Loop::Handle loop;
  std::shared_ptr<LinkState> link;
  bool is_process = false;
  std::function<void(Symptom)> close;  // on `loop` only
  std::atomic<bool> leaving = false;
};

// All connections of the gateway, on all loops. Thread-safe.
class Roster {
 public:
  LiveLimits& limits() { return limits_; }
  sandbox::Warden& warden() { return warden_; }

  // At the process cap, whoever holds the most gives way. If nobody can, this waits briefly, then fails.
  transport::Task<std::expected<void, Symptom>> admit(std::shared_ptr<Seat> seat, Deadline& deadline);
  void release(const std::shared_ptr<Seat>& seat);

  transport::Task<> shut_down();
  [[nodiscard]] bool shutting_down() const { return shutting_down_; }

 private:
  enum class Admission : std::uint8_t { granted, making_room, full, closed };
  Admission try_admit(const std::shared_ptr<Seat>& seat, bool patient);
  bool make_room(const ClientProfile& claimant, bool patient);
  [[nodiscard]] bool empty() const;

  LiveLimits limits_;
  sandbox::Warden warden_;
  std::atomic<bool> shutting_down_ = false;
  std::atomic<std::size_t> waiting_for_process_ = 0;
  mutable std::mutex mutex_;
  std::set<std::shared_ptr<Seat>> processes_;
  std::set<std::shared_ptr<Seat>> sessions_;
};

}  // namespace mcpgate::upstream
