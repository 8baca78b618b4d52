#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace mcpgate::store::postgres {

// Where the database is and how to log in, as all connections of one gateway share it. Thread-safe.
class Address {
 public:
  enum class Purpose : std::uint8_t { serving, reading };
  // Gives the URL as it is configured now, if that is still the same database.
  using Reread = std::function<std::optional<std::string>()>;
  using Parameters = std::vector<std::pair<const char*, std::string>>;

  // Only for `reading` will a standby do.
  explicit Address(std::string url, Purpose purpose = Purpose::serving, Reread reread = {});

  [[nodiscard]] bool is_well_formed() const;
  // For libpq, which lets a later one replace an earlier: defaults, the URL, and what must replace a part of that.
  [[nodiscard]] Parameters parameters() const;
  // After a failure to connect: looks for a rotated password. True if the URL has changed.
  bool refresh();

  // A connection has reached this server. If it is another than before, the older connections are on one that has
  // been demoted, where they would read stale rows and hear nothing.
  void note_server(std::string server);
  [[nodiscard]] std::uint64_t switchovers() const { return switchovers_; }

 private:
  Purpose purpose_;
  Reread reread_;
  mutable std::mutex mutex_;
  std::string url_;
  std::string server_;
  std::atomic<std::uint64_t> switchovers_ = 0;
};

}  // namespace mcpgate::store::postgres
