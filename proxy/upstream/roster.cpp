#include "proxy/upstream/roster.hpp"

#include <fmt/format.h>

namespace mcpgate::upstream {
namespace {

using namespace std::chrono_literals;
using transport::Clock;

constexpr auto poll_interval = 10ms;
constexpr auto wait_for_an_idle_process = 2s;

Symptom shutdown_symptom() { return {"is closed, because the gateway is shutting down"}; }

transport::Duration bounded(config::Seconds seconds) {
  // A longer time would overflow the clock.
  constexpr config::Seconds decade = 24h * 3650;
  return std::chrono::duration_cast<transport::Duration>(std::min(seconds, decade));
}

void evict(const std::shared_ptr<Seat>& seat) {
  seat->leaving = true;
  seat->loop.post([seat] {
    // A request may have begun since it was chosen.
    if (seat->link->in_use()) {
      seat->leaving = false;
    } else {
      seat->close({"was stopped to make room for another process"});
    }
  });
}

}  // namespace

void LiveLimits::set(const config::Limits& limits) {
  message_bytes = limits.message_bytes;
  json_depth = limits.json_depth;
  stdio_processes = limits.stdio_processes;
  call_timeout = bounded(limits.call_timeout);
  session_idle = bounded(limits.session_idle);
}

transport::Task<std::expected<void, Symptom>> Roster::admit(std::shared_ptr<Seat> seat, Deadline& deadline) {
  const Clock::time_point until = Clock::now() + wait_for_an_idle_process;
  if (seat->is_process) ++waiting_for_process_;
  Admission admission = try_admit(seat);
  while (admission == Admission::making_room || (admission == Admission::full && Clock::now() < until)) {
    co_await pause_for(poll_interval, deadline.interrupt());
    if (deadline.stopped()) break;
    admission = try_admit(seat);
  }
  if (admission == Admission::granted) co_return {};
  if (seat->is_process) --waiting_for_process_;
  if (admission == Admission::closed) co_return std::unexpected(shutdown_symptom());
  co_return std::unexpected(Symptom{fmt::format(
      "cannot start: all {} processes that limits.stdio_processes allows are in use", limits_.stdio_processes.load())});
}

Roster::Admission Roster::try_admit(const std::shared_ptr<Seat>& seat) {
  const std::scoped_lock lock(mutex_);
  if (shutting_down_) return Admission::closed;
  if (!seat->is_process) {
    sessions_.insert(seat);
    return Admission::granted;
  }
  if (processes_.size() >= limits_.stdio_processes) return make_room() ? Admission::making_room : Admission::full;
  processes_.insert(seat);
  --waiting_for_process_;
  return Admission::granted;
}

bool Roster::make_room() {
  std::size_t leaving = 0;
  std::shared_ptr<Seat> longest_idle;
  for (const std::shared_ptr<Seat>& seat : processes_) {
    if (seat->leaving) {
      ++leaving;
    } else if (!seat->link->in_use() && (!longest_idle || seat->link->last_used() < longest_idle->link->last_used())) {
      longest_idle = seat;
    }
  }
  if (longest_idle && processes_.size() - leaving + waiting_for_process_ > limits_.stdio_processes) {
    evict(longest_idle);
    return true;
  }
  return leaving > 0;
}

void Roster::release(const std::shared_ptr<Seat>& seat) {
  const std::scoped_lock lock(mutex_);
  (seat->is_process ? processes_ : sessions_).erase(seat);
}

bool Roster::empty() const {
  const std::scoped_lock lock(mutex_);
  return processes_.empty() && sessions_.empty();
}

transport::Task<> Roster::shut_down() {
  {
    const std::scoped_lock lock(mutex_);
    shutting_down_ = true;
    for (const auto* seats : {&processes_, &sessions_}) {
      for (const std::shared_ptr<Seat>& seat : *seats) seat->loop.post([seat] { seat->close(shutdown_symptom()); });
    }
  }
  while (!empty()) co_await transport::sleep_for(poll_interval);
}

}  // namespace mcpgate::upstream
