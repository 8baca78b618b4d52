#include "transport/periodic.hpp"

#include <spdlog/spdlog.h>

namespace mcpgate::transport {

void Periodic::start(std::function<Duration()> rest, Job job) {
  rest_ = std::move(rest);
  job_ = std::move(job);
  schedule();
}

void Periodic::stop() {
  stopped_ = true;
  timer_.cancel();
}

void Periodic::schedule() {
  if (!stopped_) timer_.start(rest_(), [this] { spawn(run_round()); });
}

Task<> Periodic::run_round() {
  try {
    co_await job_();
  } catch (const std::exception& failure) {
    spdlog::error("a periodic job failed, and will run again: {}", failure.what());
  }
  schedule();
}

}  // namespace mcpgate::transport
