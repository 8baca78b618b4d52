#pragma once

#include <string>
#include <vector>

#include "mcp/json/document.hpp"
#include "policy/approvers.hpp"
#include "proxy/asks/ask.hpp"
#include "proxy/asks/ask_keys.hpp"
#include "proxy/store/store.hpp"

namespace mcpgate::asks {

// An approver's yes to the later asks of one principal, session and tool.
struct StandingApproval {
  static constexpr std::string_view table = "standing_approvals";

  std::string id;
  store::Facets scope;
  std::string approver;
  store::Time expires;
  std::vector<std::string> same;  // pointers to the arguments that must not differ
  std::string same_digest;        // keyed, since the values may be secret
  policy::Approvers approvers;    // it covers only asks that have the same ones
  std::string tool_use_id;        // the ask that it came of, whose arguments show what it covers
  store::Time since;

  static StandingApproval from_row(const store::Row& row);
  [[nodiscard]] store::Change insertion() const;
  [[nodiscard]] store::Change removal() const;
  // As the API and the log show it.
  [[nodiscard]] std::string json() const;

  [[nodiscard]] bool covers(const Ask& ask, json::Value input, const AskKeys& keys, store::Time now) const;
};

}  // namespace mcpgate::asks
