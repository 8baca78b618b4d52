#pragma once

#include <optional>
#include <string>

#include "proxy/upstream/link.hpp"

namespace mcpgate::upstream {

using Cause = Failure::Cause;

// What went wrong at a server. `ServerState::failure` puts the server's name in front, which makes it a Failure.
struct Symptom {
  std::string what;  // reads like "exited with status 1"
  Cause cause = Cause::unavailable;
};

// Stops one operation at its time limit, or earlier if its caller cancels or its connection closes. Whatever the
// operation is waiting for holds the handler of `interrupt()`.
class Deadline {
 public:
  Deadline() = default;
  explicit Deadline(transport::Duration limit, transport::Cancellation* caller = nullptr);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

  // Only the first stop counts.
  void stop(Symptom symptom);
  [[nodiscard]] bool stopped() const { return symptom_.has_value(); }
  [[nodiscard]] const Symptom& symptom() const { return *symptom_; }
  transport::Cancellation& interrupt() { return interrupt_; }

 private:
  transport::Cancellation* caller_ = nullptr;
  transport::Cancellation interrupt_;
  transport::Timer timer_;
  std::optional<Symptom> symptom_;
};

// `wait_for` and `pause_for` return early when `interrupt` is requested.
transport::Task<> wait_for(transport::Wakeup& wakeup, transport::Cancellation& interrupt);
transport::Task<> pause_for(transport::Duration delay, transport::Cancellation& interrupt);

// The wait after so many failures in a row: a quarter of a second, doubling up to ten.
transport::Duration backoff(unsigned failures);

}  // namespace mcpgate::upstream
