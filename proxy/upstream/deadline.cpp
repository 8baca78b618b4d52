#include "proxy/upstream/deadline.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mcpgate::upstream {

using namespace std::chrono_literals;

Deadline::Deadline(transport::Duration limit, transport::Cancellation* caller) : caller_(caller) {
  timer_.start(limit, [this, limit] {
    stop({fmt::format("did not answer within {:g} s", std::chrono::duration<double>(limit).count()), Cause::timeout});
  });
  if (caller_ == nullptr) return;
  const auto cancel = [this] { stop({"had not answered when the request was cancelled", Cause::cancelled}); };
  caller_->set_handler(cancel);
  if (caller_->requested()) cancel();
}

Deadline::~Deadline() {
  if (caller_ != nullptr) caller_->clear_handler();
}

void Deadline::stop(Symptom symptom) {
  if (stopped()) return;
  symptom_ = std::move(symptom);
  interrupt_.request();
}

transport::Task<> wait_for(transport::Wakeup& wakeup, transport::Cancellation& interrupt) {
  if (interrupt.requested()) co_return;
  interrupt.set_handler([&wakeup] { wakeup.notify(); });
  co_await wakeup.wait();
  interrupt.clear_handler();
}

transport::Task<> pause_for(transport::Duration delay, transport::Cancellation& interrupt) {
  transport::Wakeup over;
  transport::Timer timer;
  timer.start(delay, [&over] { over.notify(); });
  co_await wait_for(over, interrupt);
}

transport::Duration backoff(unsigned failures) {
  return std::min<transport::Duration>(125ms * (1U << std::min(failures, 7U)), 10s);
}

}  // namespace mcpgate::upstream
