#include "transport/workers.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace mcpgate::transport {

struct Workers::State {
  struct Backlog {
    std::deque<Callback> jobs;
    std::size_t running = 0;
  };
  using Backlogs = std::map<std::string, Backlog, std::less<>>;

  std::size_t most_threads = 0;
  std::mutex mutex;
  std::condition_variable changed;
  Backlogs backlogs;
  std::deque<Backlogs::iterator> turns;  // the owners that have jobs waiting
  std::size_t jobs = 0;                  // waiting or running
  bool stopping = false;
  std::vector<std::jthread> threads;

  void serve() {
    std::unique_lock lock(mutex);
    while (!stopping) {
      const auto turn =
          std::ranges::find_if(turns, [&](auto owner) { return owner->second.running + 1 < most_threads; });
      if (turn == turns.end()) {
        changed.wait(lock);
        continue;
      }
      const Backlogs::iterator owner = *turn;
      Backlog& backlog = owner->second;
      Callback job = std::move(backlog.jobs.front());
      backlog.jobs.pop_front();
      turns.erase(turn);
      if (!backlog.jobs.empty()) turns.push_back(owner);
      ++backlog.running;
      lock.unlock();
      run_logging_failure(std::move(job));
      lock.lock();
      --jobs;
      if (--backlog.running == 0 && backlog.jobs.empty()) backlogs.erase(owner);
      // This thread may go on with another owner, while the one that it has served has more.
      if (turns.size() > 1) changed.notify_one();
    }
  }
};

Workers::Workers(std::size_t threads) : state_(std::make_unique<State>()) {
  state_->most_threads = std::max<std::size_t>(threads, 2);
}

Workers::~Workers() { stop(); }

void Workers::stop() {
  if (const std::scoped_lock lock(state_->mutex); std::exchange(state_->stopping, true)) return;
  state_->changed.notify_all();
  state_->threads.clear();
}

void Workers::submit(std::string_view owner, Callback job) {
  State& state = *state_;
  {
    const std::scoped_lock lock(state.mutex);
    if (state.stopping) return;
    const auto backlog = state.backlogs.try_emplace(std::string(owner)).first;
    if (backlog->second.jobs.empty()) state.turns.push_back(backlog);
    backlog->second.jobs.push_back(std::move(job));
    if (std::min(++state.jobs, state.most_threads) > state.threads.size())
      state.threads.emplace_back([&state] { state.serve(); });
  }
  state.changed.notify_one();
}

}  // namespace mcpgate::transport
