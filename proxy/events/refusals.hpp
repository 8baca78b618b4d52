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
  // For a denied call with an event of that size: true if it has been counted, and is to get no event.
  bool count_if_flood(const Author& author, const policy::Reason& reason, std::size_t bytes);
  // Writes what has been counted.
  void flush();
  // By code, since the start.
  std::map<std::string, std::int64_t> totals();

 private:
  struct Allowance {
    double events = 0;
    transport::Clock::time_point updated;
  };

  using Allowances = std::map<std::string, Allowance>;

  static bool take_allowance(Allowances& allowances, const std::string& principal, double events);
  void count(const Author& author, const policy::Reason& reason);
  void flush_every_second();

  Journal& journal_;
  transport::Loop& home_;
  transport::Timer timer_;

  std::mutex mutex_;
  Allowances allowances_;
  Allowances denial_allowances_;
  std::map<std::string, std::int64_t, std::less<>> counts_;
  std::map<std::string, std::int64_t> totals_{{"unauthenticated", 0}};
  store::NewEvent first_counted_;
  bool flushing_ = false;
};

}  // namespace mcpgate::events
