#include "policy/rules/rate_limits.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "mcp/json/writer.hpp"

namespace mcpgate::policy {
namespace {

using std::chrono::milliseconds;
using Time = RateCounters::Time;

constexpr int slices_in_window = 64;
constexpr std::chrono::seconds sweep_interval{1};

// Calls within one slice of the window all leave it with the latest of them. That bounds the memory, and errs
// on the side of the limit.
struct Slice {
  Time first;
  Time last;
  std::int64_t calls = 0;
};

struct Counter {
  std::vector<Slice> slices;
  std::int64_t calls = 0;
  Time expires;

  milliseconds wait(const RateLimit& limit, Time now) {
    // A clock that was set back must not lengthen the wait.
    for (Slice& slice : slices) slice = {std::min(slice.first, now), std::min(slice.last, now), slice.calls};
    while (!slices.empty() && slices.front().last + limit.window <= now) {
      calls -= slices.front().calls;
      slices.erase(slices.begin());
    }
    std::int64_t left = calls;
    Time free_at = now;
    for (const Slice& slice : slices) {
      if (left < limit.calls) break;
      left -= slice.calls;
      free_at = slice.last + limit.window;
    }
    return free_at - now;
  }

  void count(const RateLimit& limit, Time now) {
    if (slices.empty() || now - slices.back().first > limit.window / slices_in_window) slices.push_back({now});
    slices.back().last = now;
    ++slices.back().calls;
    ++calls;
    expires = now + limit.window;
  }
};

std::string saved_form(const Counter& counter) {
  const auto number = [](Time time) { return time.time_since_epoch().count(); };
  json::Array slices;
  for (const Slice& slice : counter.slices)
    slices.raw(fmt::format("[{},{},{}]", number(slice.first), number(slice.last), slice.calls));
  return json::Object().number("expires", number(counter.expires)).raw("slices", slices.take()).take();
}

Counter counter_in(const json::Document& saved) {
  Counter counter{.expires = Time(milliseconds(saved["expires"].integer().value_or(0)))};
  for (const json::Value slice : saved["slices"].elements()) {
    std::vector<std::int64_t> numbers;
    for (const json::Value number : slice.elements()) numbers.push_back(number.integer().value_or(0));
    counter.slices.push_back({Time(milliseconds(numbers.at(0))), Time(milliseconds(numbers.at(1))), numbers.at(2)});
    counter.calls += numbers.at(2);
  }
  return counter;
}

std::string counter_key(const RateLimit& limit, std::string_view principal) {
  return fmt::format("{}\n{}", limit.identity, limit.per_principal ? principal : "");
}

std::string amount(double number, std::string_view unit) {
  return fmt::format("{} {}{}", number, unit, number == 1 ? "" : "s");
}

Reason limit_reached(const RateLimit& limit, milliseconds wait) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(wait);
  return {std::string(reason::rate_limited), limit.id,
          fmt::format("The rate limit of {} in {} is reached. Retry in {}.{}{}",
                      amount(static_cast<double>(limit.calls), "call"),
                      amount(std::chrono::duration<double>(limit.window).count(), "second"),
                      amount(static_cast<double>(seconds.count()), "second"), limit.message.empty() ? "" : " ",
                      limit.message)};
}

}  // namespace

std::vector<const RateLimit*> RateLimits::covering(Subject& subject) const {
  if (all().empty()) return {};
  std::vector<const RateLimit*> limits = *for_tool(subject.call().server, subject.call().name);
  std::erase_if(limits, [&](const RateLimit* limit) {
    return limit->selectors.selects_actor(*subject.call().actor) == Truth::no ||
           limit->selectors.selects_effects(subject, false) == Truth::no;
  });
  return limits;
}

struct RateCounters::State {
  std::size_t most_counters = 0;
  std::mutex mutex;
  std::unordered_map<std::string, Counter> counters;
  Time last_sweep;

  bool has_room(Time now) {
    if (counters.size() >= most_counters && std::chrono::abs(now - last_sweep) >= sweep_interval) {
      last_sweep = now;
      std::erase_if(counters, [&](const auto& entry) { return entry.second.expires <= now; });
    }
    return counters.size() < most_counters;
  }

  // Names the limit with the longest wait, so that a retry at that time passes them all.
  std::optional<Reason> refusal(std::span<const RateLimit* const> limits, std::string_view principal, Time now) {
    const RateLimit* reached = nullptr;
    milliseconds longest{};
    for (const RateLimit* limit : limits) {
      milliseconds wait{};
      if (const auto counter = counters.find(counter_key(*limit, principal)); counter != counters.end()) {
        wait = counter->second.wait(*limit, now);
      } else if (!has_room(now)) {
        wait = limit->window;
      }
      if (wait > longest) {
        reached = limit;
        longest = wait;
      }
    }
    if (reached == nullptr) return {};
    return limit_reached(*reached, longest);
  }
};

RateCounters::RateCounters(std::size_t most_counters) : state_(std::make_unique<State>()) {
  state_->most_counters = most_counters;
}

RateCounters::~RateCounters() = default;

std::optional<Reason> RateCounters::refusal(std::span<const RateLimit* const> limits, std::string_view principal,
                                            Time now) {
  const std::lock_guard lock(state_->mutex);
  return state_->refusal(limits, principal, now);
}

std::optional<Reason> RateCounters::take(std::span<const RateLimit* const> limits, std::string_view principal, Time now,
                                         std::vector<SavedCounter>* changed) {
  const std::lock_guard lock(state_->mutex);
  if (auto refused = state_->refusal(limits, principal, now)) return refused;
  for (const RateLimit* limit : limits) {
    auto& [key, counter] = *state_->counters.try_emplace(counter_key(*limit, principal)).first;
    counter.count(*limit, now);
    if (changed != nullptr) changed->push_back({key, counter.expires, saved_form(counter)});
  }
  return {};
}

void RateCounters::apply(Decision& decision, std::string_view principal, Time now) {
  if (decision.limits.empty()) return;
  std::optional<Reason> reached = decision.permission == Permission::deny ? refusal(decision.limits, principal, now)
                                                                          : take(decision.limits, principal, now);
  if (reached) decision = {.reason = *std::move(reached), .observed = std::move(decision.observed)};
}

void RateCounters::restore(const std::string& key, std::string saved, IfKnown if_known, Time now) {
  Counter counter = counter_in(json::Document::trusted(std::move(saved)));
  const std::lock_guard lock(state_->mutex);
  // Only for its sweep: the replica that counted had room.
  state_->has_room(now);
  const auto [place, is_new] = state_->counters.try_emplace(key);
  if (is_new || if_known == IfKnown::replace) place->second = std::move(counter);
}

}  // namespace mcpgate::policy
