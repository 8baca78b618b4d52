#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace prometheus {
class Histogram;
}

namespace mcpgate::store {
struct Labels;
}

// The metrics that are counted from events as the store writes them. service/scrape.cpp adds those that are read
// afresh.
namespace mcpgate::metrics {

// One series of durations, resolved ahead of time. Valid while its Meters live.
class Durations {
 public:
  explicit Durations(prometheus::Histogram& histogram) : histogram_(&histogram) {}
  void observe(std::chrono::duration<double> time) const;

 private:
  prometheus::Histogram* histogram_;
};

// What is counted as it happens. Thread-safe, but for count().
class Meters {
 public:
  // Only names that a config and a server's listing vouch for become labels, since a caller can send any.
  enum class Known : std::uint8_t { neither, only_server, server_and_tool };
  using Lookup = std::function<Known(std::string_view server, std::string_view tool)>;

  explicit Meters(Lookup lookup);
  ~Meters();

  // Counts the decisions and outcomes among events that were written. For one thread at a time.
  void count(std::span<const store::Labels> events);
  Durations call_durations(const std::string& server);
  Durations answer_times();

  // In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mcpgate::metrics
