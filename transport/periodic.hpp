#pragma once

#include <functional>

#include "transport/loop.hpp"

namespace mcpgate::transport {

// Repeats a job on the loop that starts it. An exception is logged, and ends only that round.
class Periodic {
 public:
  using Job = std::function<Task<>()>;

  // `rest` gives the time before each round, counted from the end of the one before.
  void start(std::function<Duration()> rest, Job job);
  void start(Duration rest, Job job) {
    start([rest] { return rest; }, std::move(job));
  }
  // A round that has begun runs to its end.
  void stop();

 private:
  void schedule();
  Task<> run_round();

  std::function<Duration()> rest_;
  Job job_;
  Timer timer_;
  bool stopped_ = false;
};

}  // namespace mcpgate::transport
