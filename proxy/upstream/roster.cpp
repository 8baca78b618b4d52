#include "proxy/upstream/roster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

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

using Load = LinkState::Load;
using Seats = std::set<std::shared_ptr<Seat>>;

struct Victim {
  std::shared_ptr<Seat> seat;
  Load load = Load::idle;  // when it was chosen
};

void evict(const Victim& victim) {
  victim.seat->leaving = true;
  victim.seat->loop.post([victim] {
    Seat& seat = *victim.seat;
    // A request may have begun since it was chosen.
    if (seat.link->load() > victim.load) {
      seat.leaving = false;
      return;
    }
    const std::shared_ptr<Peer> listener = seat.link->listener();
    if (listener && !seat.link->profile().lists_only) listener->note_eviction();
    seat.close({"was stopped to make room for another process"});
  });
}

// Nobody gives way to one who holds more, and a process with a call only where that evens things out. A running call
// is cut off only once the claimant has waited.
Victim choose_victim(const Seats& seats, const std::string& claimant, bool patient) {
  std::map<std::string_view, std::size_t> held;
  for (const std::shared_ptr<Seat>& seat : seats) {
    const ClientProfile& profile = seat->link->profile();
    if (!seat->leaving && !profile.principal.empty()) ++held[profile.principal];
  }
  const std::size_t claimants = held[claimant];
  Victim weakest;
  std::tuple<bool, std::size_t, bool, Load, Clock::time_point> weakest_claim;
  for (const std::shared_ptr<Seat>& seat : seats) {
    const ClientProfile& profile = seat->link->profile();
    const std::size_t theirs = held[profile.principal];
    const Load load = seat->link->load();
    const bool may_go = load == Load::idle ? theirs >= claimants || profile.principal.empty() || profile.lists_only
                                           : theirs >= claimants + 2 && (load == Load::kept || !patient);
    const std::tuple claim_to_stay(!profile.lists_only, SIZE_MAX - theirs, profile.principal != claimant, load,
                                   seat->link->last_used());
    if (seat->leaving || !may_go || (weakest.seat && claim_to_stay >= weakest_claim)) continue;
    weakest = {seat, load};
    weakest_claim = claim_to_stay;
  }
  return weakest;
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
  bool patient = true;
  Admission admission = try_admit(seat, patient);
  while (admission == Admission::making_room || (admission == Admission::full && patient)) {
    co_await pause_for(poll_interval, deadline.interrupt());
    if (deadline.stopped()) break;
    patient = Clock::now() < until;
    admission = try_admit(seat, patient);
  }
  if (admission == Admission::granted) co_return {};
  if (seat->is_process) --waiting_for_process_;
  if (admission == Admission::closed) co_return std::unexpected(shutdown_symptom());
  co_return std::unexpected(Symptom{fmt::format(
      "cannot start: all {} processes that limits.stdio_processes allows are in use", limits_.stdio_processes.load())});
}

Roster::Admission Roster::try_admit(const std::shared_ptr<Seat>& seat, bool patient) {
  const std::scoped_lock lock(mutex_);
  if (shutting_down_) return Admission::closed;
  if (!seat->is_process) {
    sessions_.insert(seat);
    return Admission::granted;
  }
  if (processes_.size() >= limits_.stdio_processes)
    return make_room(seat->link->profile(), patient) ? Admission::making_room : Admission::full;
  processes_.insert(seat);
  --waiting_for_process_;
  return Admission::granted;
}

bool Roster::make_room(const ClientProfile& claimant, bool patient) {
  const auto leaving = static_cast<std::size_t>(
      std::ranges::count_if(processes_, [](const auto& seat) { return seat->leaving.load(); }));
  if (processes_.size() - leaving + waiting_for_process_ <= limits_.stdio_processes) return true;
  const Victim victim = choose_victim(processes_, claimant.principal, patient);
  // A listing ends soon, and its process can then go without loss.
  const auto lists = [](const std::shared_ptr<Seat>& seat) { return seat->link->profile().lists_only; };
  if (!(victim.seat && lists(victim.seat)) && (patient || claimant.lists_only) &&
      std::ranges::any_of(processes_, lists))
    return true;
  if (victim.seat) evict(victim);
  return victim.seat || leaving > 0;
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
