#pragma once

#include <map>
#include <mutex>
#include <string>

#include "proxy/events/journal.hpp"

namespace mcpgate::events {

// Records requests that were refused before they were calls, at a bounded rate, so that a flood cannot fill
// the disk. What does not get an event of its own is counted into one a second. Thread-safe.
class Refusals {
 public:
  Refusals(Journal& journal, transport::Loop& home) : journal_(journal), home_(home) {}

  // `code` is one of a few fixed words. `message` must be masked and short.
  void record(const Author& author, std::string_view code, std::string_view message);
  // Writes what has been counted.
  void flush();
  // By code, since the start.
  std::map<std::string, std::int64_t> totals();

 private:
  struct Allowance {
    double events = 0;
    transport::Clock::time_point updated;
  };

  bool take_allowance(const std::string& principal);
  void flush_every_second();

  Journal& journal_;
  transport::Loop& home_;
  transport::Timer timer_;

  std::mutex mutex_;
  std::map<std::string, Allowance> allowances_;
  std::map<std::string, std::int64_t, std::less<>> counts_;
  std::map<std::string, std::int64_t> totals_{{"unauthenticated", 0}};
  store::NewEvent first_counted_;
  bool flushing_ = false;
};

}  // namespace mcpgate::events
