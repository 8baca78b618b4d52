// Keeps what `auto` remembers of all sessions within a budget.
#include <algorithm>
#include <map>

#include "proxy/sessions/memories.hpp"

namespace mcpgate::sessions {

using transport::Clock;

transport::Task<> Memories::keep_small(std::vector<Held> memories, std::size_t budget) {
  co_await workers_.run_if(!memories.empty(), {}, [&] { shrink_all(memories, budget); });
}

void Memories::shrink(SharedMemory& memory) const {
  using enum SharedMemory::Shrunk;
  memory.use_now([&](policy::SessionMemory& kept) {
    if (memory.shrunk_ == no) {
      kept.rest();
    } else if (!memory.used_) {
      kept.restore(policy::SessionMemory(fingerprint_key_.view()).save());
      kept.mark_lost();
    }
    memory.bytes_ = kept.size_in_bytes();
  });
  memory.shrunk_ = memory.shrunk_ == no ? rested : emptied;
}

void Memories::shrink_all(const std::vector<Held>& memories, std::size_t budget) {
  using namespace std::chrono_literals;
  using enum SharedMemory::Shrunk;
  // Emptying so small a memory would cost its user asks, and gain nothing.
  constexpr std::size_t negligible = std::size_t{16} << 10U;
  struct Holding {
    std::size_t bytes = 0;
    std::vector<SharedMemory*> may_shrink;  // the next to do so comes last
  };
  // The rest is left to the next round, since this takes a worker from the calls.
  const Clock::time_point now = Clock::now();
  const auto has_time = [&] { return Clock::now() < now + 2s; };
  std::map<std::string_view, Holding> by_principal;
  std::size_t total = 0;
  for (const auto& [principal, memory] : memories) {
    if (memory->used_.exchange(false)) {
      memory->bytes_ = memory->use_now(std::mem_fn(&policy::SessionMemory::size_in_bytes));
      memory->idle_since_ = now;
      memory->shrunk_ = no;
    }
    const bool large = memory->bytes_ > negligible;
    if (large && memory->shrunk_ == no && now - memory->idle_since_ >= 1min && has_time()) shrink(*memory);
    Holding& holding = by_principal[principal];
    holding.bytes += memory->bytes_;
    total += memory->bytes_;
    if (large) holding.may_shrink.push_back(memory.get());
  }

  std::vector<Holding> holdings;
  for (auto& [principal, holding] : by_principal) {
    if (total <= budget || holding.may_shrink.empty()) continue;
    std::ranges::sort(holding.may_shrink, std::greater(),
                      [](const SharedMemory* memory) { return std::pair(memory->shrunk_, memory->idle_since_); });
    holdings.push_back(std::move(holding));
  }
  while (total > budget && !holdings.empty() && has_time()) {
    const auto most = std::ranges::max_element(holdings, {}, &Holding::bytes);
    SharedMemory& memory = *most->may_shrink.back();
    most->may_shrink.pop_back();
    const std::size_t before = memory.bytes_;
    shrink(memory);
    most->bytes += memory.bytes_ - before;
    total += memory.bytes_ - before;
    if (memory.shrunk_ == rested && memory.bytes_ > negligible)
      most->may_shrink.insert(most->may_shrink.begin(), &memory);
    if (most->may_shrink.empty()) holdings.erase(most);
  }
  bytes_ = total;
}

}  // namespace mcpgate::sessions
