#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mcp/json/document.hpp"

namespace mcpgate::policy {

// From `min_approvals`: so many different people must allow an ask, none of whom is the caller.
struct Quorum {
  std::vector<std::string> groups;  // each is in one of these. Empty: each may answer the ask
  std::size_t people = 2;
  auto operator<=>(const Quorum&) const = default;
};

// One person's allow.
struct Vote {
  std::string principal;
  std::vector<std::string> groups;
  std::int64_t at = 0;  // milliseconds since 1970
};

// Who alone may answer an ask. Empty if neither its server nor a rule names anyone.
struct Approvers {
  bool self = false;
  // Each list needs an allow from someone in one of its groups, who is not the caller. Any list rules `self` out.
  std::vector<std::vector<std::string>> groups;
  std::vector<Quorum> quorums;

  // As a config says it: "self", or a list of groups. An absent value names nobody.
  static std::expected<Approvers, std::string> parse(json::Value value);
  // From what json() gave.
  static Approvers stored(json::Value value);
  // "self", or the lists followed by the quorums as {"groups", "min_approvals"}, or an empty text.
  [[nodiscard]] std::string json() const;

  [[nodiscard]] bool empty() const { return !self && groups.empty(); }
  // For what parse() gave.
  void need(std::size_t people);
  // The result is at least as strict as either, and does not depend on the order.
  void add(const Approvers& other);
  // Whether one of the lists has them. Unknown groups are in no list.
  [[nodiscard]] bool include(std::string_view principal, const std::optional<std::vector<std::string>>& its_groups,
                             std::string_view caller) const;
  // Whether an ask may need more than one answer.
  [[nodiscard]] bool are_several() const { return groups.size() > 1 || !quorums.empty(); }
  // What these allows still lack, as a sentence. Empty if they are enough. Each must be from someone who may answer.
  [[nodiscard]] std::string lacking(std::span<const Vote> votes) const;
  bool operator==(const Approvers&) const = default;
};

}  // namespace mcpgate::policy
