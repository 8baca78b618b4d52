#pragma once

#include <vector>

#include "policy/rules/parse.hpp"
#include "proxy/config/source_file.hpp"

namespace mcpgate::config {

// Files whose rules share their ids and lists: a user's own, the administrator's, or those of one bundle.
class RuleGroup {
 public:
  explicit RuleGroup(Reader& reader);

  void add_members(Fields& fields);
  // An array of rules, or an object with those members.
  void add_file(json::Value root);
  // Its faults go to the reader.
  policy::ParsedRules parse();

  policy::RuleContext context;

 private:
  Reader& reader_;
  std::vector<json::Value> rules_;
  std::vector<json::Value> rate_limits_;
};

}  // namespace mcpgate::config
