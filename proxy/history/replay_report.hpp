#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "policy/decision.hpp"

namespace mcpgate::history {

// Counts of replayed calls. Its size follows the number of rules and tools, never that of calls.
class ReplayReport {
 public:
  struct Call {
    std::string_view event_id;
    std::string_view server;
    std::string_view tool;
    policy::Permission recorded;
    std::string_view recorded_cause;  // the rule's id, or else the reason's code
  };

  void add_unchanged(const Call& call);
  void add(const Call& call, const policy::Decision& draft);
  void add_unknown(const Call& call, std::string_view cause);

  [[nodiscard]] std::int64_t changed() const { return changed_; }
  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string summary() const;

 private:
  struct Group {
    std::string cause;
    std::string server;
    std::string tool;
    std::string_view from;
    std::string_view to;
    auto operator<=>(const Group&) const = default;
  };
  struct Count {
    std::int64_t calls = 0;
    std::string example;
  };
  using Groups = std::map<Group, Count>;

  static void count(Groups& groups, const Call& call, std::string_view cause, std::string_view to);
  static std::string json_of(const Groups& groups);
  [[nodiscard]] double per_hundred(std::int64_t asks) const;

  std::int64_t calls_ = 0;
  std::int64_t changed_ = 0;
  std::int64_t unknown_ = 0;
  std::int64_t asks_before_ = 0;
  std::int64_t asks_after_ = 0;
  Groups changes_;
  Groups unknowns_;
  Groups observations_;
};

}  // namespace mcpgate::history
