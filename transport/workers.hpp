#pragma once

#include <exception>
#include <memory>
#include <string_view>
#include <type_traits>

#include "transport/loop.hpp"

namespace mcpgate::transport {

// Threads for work that would hold up a loop. Owners are served in turn, and one owner never has every thread, so
// its backlog delays nobody else. Thread-safe. Threads start when they are first needed.
class Workers {
 public:
  // Below these sizes the work is quicker than the two changes of thread. The first is for work whose cost a sender
  // can inflate, such as patterns and shell commands, and the second for one pass over the bytes.
  static constexpr std::size_t large_to_judge = std::size_t{4} << 10U;
  static constexpr std::size_t large_to_scan = std::size_t{64} << 10U;

  explicit Workers(std::size_t threads);
  ~Workers();
  // Waits for the work that is running, and drops the rest. What waits for that is never resumed.
  void stop();

  // `co_await workers.run_if(…)` gives the work's result on the calling loop. Unless `slow`, it runs right there.
  template <typename Work>
  auto run_if(bool slow, std::string_view owner, Work work) {
    using Result = std::invoke_result_t<Work&>;
    struct Awaiter {
      Workers* workers;  // null: the work stays on the loop
      std::string_view owner;
      Work work;
      TaskResult<Result> result;
      std::exception_ptr failure;

      [[nodiscard]] bool await_ready() const { return workers == nullptr; }
      void await_suspend(std::coroutine_handle<> waiting) {
        workers->submit(owner, [this, waiting, loop = Loop::Handle(Loop::current())] {
          try {
            if constexpr (std::is_void_v<Result>) {
              work();
            } else {
              result.return_value(work());
            }
          } catch (...) {
            failure = std::current_exception();
          }
          loop.post(waiting);
        });
      }
      Result await_resume() {
        if (workers == nullptr) return work();
        if (failure) std::rethrow_exception(failure);
        return result.take();
      }
    };
    return Awaiter{slow ? this : nullptr, owner, std::move(work)};
  }

  // For one pass over that many bytes.
  template <typename Work>
  auto scan(std::size_t bytes, std::string_view owner, Work work) {
    return run_if(bytes >= large_to_scan, owner, std::move(work));
  }

 private:
  void submit(std::string_view owner, Callback job);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mcpgate::transport
