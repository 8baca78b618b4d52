#pragma once

#include <type_traits>

#include "transport/loop.hpp"

namespace mcpgate::transport {

// Runs the task on another loop, and brings its result or its exception back to this one.
template <typename T>
Task<T> on_loop(Loop& loop, Task<T> task) {
  Loop& origin = Loop::current();
  TaskResult<T> result;
  std::exception_ptr failure;
  co_await loop.enter();
  try {
    if constexpr (std::is_void_v<T>) {
      co_await task;
    } else {
      result.return_value(co_await task);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  co_await origin.enter();
  if (failure) std::rethrow_exception(failure);
  co_return result.take();
}

// Blocks this thread until the task has ended on that loop, and passes on its exception.
void run_on(Loop& loop, Task<> task);

template <typename Rep, typename Period>
Duration as_duration(std::chrono::duration<Rep, Period> time) {
  return std::chrono::duration_cast<Duration>(time);
}

}  // namespace mcpgate::transport
