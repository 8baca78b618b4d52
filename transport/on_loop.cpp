#include "transport/on_loop.hpp"

#include <future>

namespace mcpgate::transport {
namespace {

Task<> report_to(std::promise<void> ended, Task<> task) {
  try {
    co_await task;
    ended.set_value();
  } catch (...) {
    ended.set_exception(std::current_exception());
  }
}

}  // namespace

void run_on(Loop& loop, Task<> task) {
  std::promise<void> ended;
  std::future<void> waiting = ended.get_future();
  loop.post([reporting = report_to(std::move(ended), std::move(task))]() mutable { spawn(std::move(reporting)); });
  waiting.get();
}

}  // namespace mcpgate::transport
