#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "transport/wakeup.hpp"

namespace mcpgate::transport {

// Runs the tasks side by side and gives what they have returned by the deadline. The slow ones run on, so each
// must own all that it uses.
template <typename T>
Task<std::vector<std::optional<T>>> gather(std::vector<Task<T>> tasks, Clock::time_point deadline) {
  struct Progress {
    std::vector<std::optional<T>> results;
    std::size_t ended = 0;
    Wakeup wakeup;

    static Task<> collect(std::shared_ptr<Progress> progress, std::size_t index, Task<T> task) {
      T result = co_await task;
      progress->results[index] = std::move(result);
      ++progress->ended;
      progress->wakeup.notify();
    }
  };
  const auto progress = std::make_shared<Progress>();
  progress->results.resize(tasks.size());
  for (std::size_t index = 0; index < tasks.size(); ++index)
    spawn(Progress::collect(progress, index, std::move(tasks[index])));
  while (progress->ended < tasks.size() && Clock::now() < deadline) co_await progress->wakeup.wait_until(deadline);
  co_return progress->results;
}

}  // namespace mcpgate::transport
