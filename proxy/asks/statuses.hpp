#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "proxy/store/store.hpp"

namespace mcpgate::asks {

// Writes the sessions' status events, so that idle stays the latest while an ask is open. A part of Asks.
class Statuses {
 public:
  // An API session has a row here, whose state is one of the two below. A connection session has none.
  static constexpr const char* table = "session_status";
  static constexpr const char* idle = "idle";
  static constexpr const char* running = "running";

  explicit Statuses(store::Store& store) : store_(store) {}

  // Where another replica writes the session's events, this one only keeps up.
  enum class Telling : std::uint8_t { none, of_change, always };
  void set_open_asks(const std::string& session_id, std::vector<std::string> ask_ids, Telling telling);
  [[nodiscard]] std::span<const std::string> open_asks(const std::string& session_id) const;
  // While asks are open, these two only decide the status that follows the last one.
  void begin_turn(const std::string& session_id);
  void end_turn(const std::string& session_id);

 private:
  struct Wait {
    std::vector<std::string> ask_ids;
    bool turn_over = false;
  };

  store::Store& store_;
  std::map<std::string, Wait> waiting_;
};

}  // namespace mcpgate::asks
