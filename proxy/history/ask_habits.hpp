#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "mcp/json/document.hpp"

namespace mcpgate::history {

// How people have answered the asks of one tool, or of one rule.
struct Habit {
  // What the allowed calls had at one argument.
  struct Argument {
    std::int64_t calls = 0;
    std::set<std::string> values;  // as JSON, while they are few and short
    bool varies = false;
    std::optional<std::string> folder;  // that holds them all, while each is an absolute path; else empty
  };

  std::string server;
  std::string tool;
  std::string rule;  // set in place of the other two
  std::int64_t allowed = 0;
  std::int64_t rejected = 0;
  bool always_asks = false;  // by its permission policy, which no rule lifts
  std::set<std::string> approvers;
  std::set<std::string> principals;
  std::map<std::string, Argument, std::less<>> arguments;

  // For a tool: an allow rule that is no wider than the calls were. For a rule: the members to change in it.
  [[nodiscard]] std::string draft_rule() const;
};

// In bounded memory.
class Habits {
 public:
  void add(json::Value call_row);
  // Those that were allowed so often and never denied, the most frequent first.
  [[nodiscard]] std::vector<Habit> always_allowed(std::int64_t fewest) const;

 private:
  Habit* habit_of(std::string_view server, std::string_view tool, std::string_view rule);

  std::map<std::tuple<std::string, std::string, std::string>, Habit> habits_;
};

}  // namespace mcpgate::history
