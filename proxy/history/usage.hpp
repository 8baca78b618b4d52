#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "policy/rules/rule_set.hpp"
#include "proxy/config/config.hpp"

namespace mcpgate::history {

// By server, and then by name.
using ToolsByServer =
    std::map<std::string, std::map<std::string, std::shared_ptr<const policy::Tool>, std::less<>>, std::less<>>;

// Which of the present tools and rules the recorded calls have had any use for.
class Usage {
 public:
  Usage(const config::Config& config, const ToolsByServer& tools);

  void add(json::Value use);
  [[nodiscard]] std::int64_t calls() const { return calls_; }
  [[nodiscard]] std::string unused_tools_json() const;
  [[nodiscard]] std::string unmatched_rules_json() const;

 private:
  [[nodiscard]] bool is_enabled(std::string_view server, std::string_view tool) const;
  void try_rules(json::Value use, policy::Call call);

  const config::Config& config_;
  const ToolsByServer& tools_;
  std::int64_t calls_ = 0;
  std::set<const policy::Tool*> used_;
  std::map<std::string_view, const policy::Rule*> unmatched_;
};

}  // namespace mcpgate::history
