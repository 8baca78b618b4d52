#include "proxy/events/refusals.hpp"

#include "mcp/json/writer.hpp"

namespace mcpgate::events {

void Refusals::record(const Author& author, std::string_view code, std::string_view message) {
  const auto event = [&] {
    const std::string reason = policy::reason_json({.code = std::string(code), .message = std::string(message)});
    return authored_event("gateway.refused", author, json::Object().raw("reason", reason).take());
  };
  const std::lock_guard lock(mutex_);
  ++totals_[std::string(code)];
  if (author.identity != nullptr && take_allowance(author.identity->actor.principal)) {
    journal_.append(event());
    return;
  }
  if (counts_.empty()) first_counted_ = event();
  ++counts_[std::string(code)];
  if (!std::exchange(flushing_, true)) home_.post([this] { flush_every_second(); });
}

std::map<std::string, std::int64_t> Refusals::totals() {
  const std::lock_guard lock(mutex_);
  return totals_;
}

bool Refusals::take_allowance(const std::string& principal) {
  constexpr double burst = 200;
  const auto now = transport::Clock::now();
  Allowance& allowance = allowances_.try_emplace(principal, burst, now).first->second;
  allowance.events = std::min(burst, allowance.events + std::chrono::duration<double>(now - allowance.updated).count());
  allowance.updated = now;
  if (allowance.events < 1) return false;
  --allowance.events;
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
