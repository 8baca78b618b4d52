#include "proxy/events/refusals.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"

namespace mcpgate::events {
namespace {

store::NewEvent refusal_event(const Author& author, const policy::Reason& reason) {
  return authored_event("gateway.refused", author, json::Object().raw("reason", policy::reason_json(reason)).take());
}

}  // namespace

void Refusals::record(const Author& author, std::string_view code, std::string_view message) {
  const policy::Reason reason{.code = std::string(code), .message = std::string(message)};
  const std::lock_guard lock(mutex_);
  ++totals_[reason.code];
  if (author.identity != nullptr && take_allowance(allowances_, author.identity->actor.principal, 1))
    return journal_.append(refusal_event(author, reason));
  count(author, reason);
}

bool Refusals::count_if_flood(const Author& author, const policy::Reason& reason, std::size_t bytes) {
  constexpr std::size_t usual_bytes = 4096;
  constexpr std::size_t most_owed = 600;
  const std::size_t events = 1 + std::min(bytes / usual_bytes, most_owed);
  const std::lock_guard lock(mutex_);
  if (take_allowance(denial_allowances_, author.identity->actor.principal, static_cast<double>(events))) return false;
  ++totals_[reason.code];
  count(author, reason);
  return true;
}

void Refusals::count(const Author& author, const policy::Reason& reason) {
  if (counts_.empty()) first_counted_ = refusal_event(author, reason);
  ++counts_[reason.code];
  if (!std::exchange(flushing_, true)) home_.post([this] { flush_every_second(); });
}

std::map<std::string, std::int64_t> Refusals::totals() {
  const std::lock_guard lock(mutex_);
  return totals_;
}

bool Refusals::take_allowance(Allowances& allowances, const std::string& principal, double events) {
  constexpr double burst = 200;
  const auto now = transport::Clock::now();
  Allowance& allowance = allowances.try_emplace(principal, burst, now).first->second;
  allowance.events = std::min(burst, allowance.events + std::chrono::duration<double>(now - allowance.updated).count());
  allowance.updated = now;
  if (allowance.events < 1) return false;
  allowance.events -= events;
  return true;
}

void Refusals::flush_every_second() {
  {
    const std::lock_guard lock(mutex_);
    flushing_ = !counts_.empty();
    if (!flushing_) return;
  }
  flush();
  timer_.start(std::chrono::seconds(1), [this] { flush_every_second(); });
}

void Refusals::flush() {
  const std::lock_guard lock(mutex_);
  if (counts_.empty()) return;
  json::Object by_code;
  std::int64_t total = 0;
  for (const auto& [code, count] : std::exchange(counts_, {})) {
    by_code.number(code, count);
    total += count;
  }
  first_counted_.details =
      json::Object().merge(first_counted_.details).number("count", total).raw("counts", by_code.take()).take();
  journal_.append(std::exchange(first_counted_, {}));
}

}  // namespace mcpgate::events
