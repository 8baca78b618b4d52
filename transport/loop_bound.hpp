#pragma once

#include <type_traits>
#include <utility>

#include "transport/on_loop.hpp"

namespace mcpgate::transport {

// A value that belongs to one loop. Reaching it from any other thread ends the process, so a mistake shows at once
// instead of as a rare race.
template <typename T>
class LoopBound {
 public:
  template <typename... Arguments>
  explicit LoopBound(Loop& loop, Arguments&&... arguments)
      : loop_(loop), value_(std::forward<Arguments>(arguments)...) {}

  [[nodiscard]] Loop& loop() const { return loop_; }

  T& operator*() {
    loop_.require_current();
    return value_;
  }
  T* operator->() { return &**this; }

  // From any loop: awaits the task that `action` makes of the value, and comes back with its result.
  template <typename Action>
  auto visit(Action action) {
    return on_loop(loop_, run(std::move(action)));
  }

  // Likewise for an action that gives its result at once.
  template <typename Action>
  auto ask(Action action) {
    return on_loop(loop_, call(std::move(action)));
  }

  // From any thread, without waiting: at once on the value's own loop, and otherwise soon.
  template <typename Action>
  void tell(Action action) {
    if (loop_.is_current()) return action(value_);
    loop_.post([this, action = std::move(action)]() mutable { action(value_); });
  }

 private:
  template <typename Action>
  std::invoke_result_t<Action&, T&> run(Action action) {
    co_return co_await action(value_);
  }

  template <typename Action>
  Task<std::invoke_result_t<Action&, T&>> call(Action action) {
    co_return action(value_);
  }

  Loop& loop_;
  T value_;
};

}  // namespace mcpgate::transport
