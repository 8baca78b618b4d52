#pragma once

#include <expected>
#include <optional>
#include <string>

#include "proxy/config/config.hpp"

namespace mcpgate::cli {

class CaseCheckers;

struct CaseOptions {
  // For `test`: a tool needs no definition, a server must exist, and limits on the number of calls bind too.
  bool testing = false;
  // Set: any server and tool exists, under this policy.
  std::optional<policy::PermissionPolicy> policy_of_all;
  CaseCheckers* checkers = nullptr;  // null: none is asked
};

// Decides the calls of one case as a live session of the top-level agent would, and gives the line to print.
std::expected<std::string, std::string> evaluate_case(const config::Config& config, const policy::Actor& actor,
                                                      std::string line, const CaseOptions& options = {});
std::expected<std::string, std::string> decide_case(const config::Config& config, policy::Actor actor, json::Value one,
                                                    const CaseOptions& options);

}  // namespace mcpgate::cli
