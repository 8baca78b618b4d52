#include "proxy/cli/check_callers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mcp/characters.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"
#include "policy/rules/rate_limits.hpp"
#include "policy/rules/rule_set.hpp"
#include "proxy/auth/identity.hpp"

namespace mcpgate::cli {
namespace {

class CallerLint {
 public:
  explicit CallerLint(const config::Config& config) : config_(config) {
    for (const auto& agent : config.agents) agents_.push_back(agent->name);
    for (const config::Key& key : config.auth.keys) {
      principals_.push_back(key.owner.empty() ? key.name : key.owner);
      groups_.insert(groups_.end(), key.groups.begin(), key.groups.end());
    }
  }

  void check_names(const std::string& label, const policy::Selectors& selectors) {
    check(label, "agent", selectors.agents, agents_);
    for (const auto* globs : {&selectors.principals, &selectors.except_principals})
      check(label, "principal", *globs, principals_);
    for (const auto* globs : {&selectors.groups, &selectors.except_groups}) check(label, "group", *globs, groups_);
  }

  void check_quorum(const std::string& label, const policy::Quorum& quorum) {
    if (config_.auth.oidc) return;
    std::set<std::string> people;
    for (const config::Key& key : config_.auth.keys) {
      const auth::Identity identity = auth::identity_of(key);
      const bool is_named =
          quorum.groups.empty() || std::ranges::find_first_of(key.groups, quorum.groups) != key.groups.end();
      if (is_named && identity.may({auth::Role::approver})) people.insert(identity.actor.principal);
    }
    if (people.size() >= quorum.people) return;
    warnings.push_back(
        {"unreachable_quorum",
         fmt::format("{}: it needs {} people, but nobody can sign in, and the file has approvers' keys for {} of them",
                     label, quorum.people, people.size())});
  }

  std::vector<policy::Warning> warnings;

 private:
  void check(const std::string& label, std::string_view noun, std::span<const policy::TextPattern> globs,
             const std::vector<std::string>& names) {
    for (const policy::TextPattern& glob : globs) {
      if (std::ranges::any_of(names, [&](const std::string& name) { return glob.matches(name); })) continue;
      const std::vector<std::string_view> known(names.begin(), names.end());
      const std::string_view meant = mcp::nearest_spelling(glob.source(), known);
      // People's names are often a letter apart.
      if (meant.empty() || (noun != "agent" && mcp::lower(meant) != mcp::lower(glob.source()))) continue;
      warnings.push_back({"unknown_caller", fmt::format("{}: {} names no known {}; did you mean {}?", label,
                                                        json::quote(glob.source()), noun, json::quote(meant))});
    }
  }

  const config::Config& config_;
  std::vector<std::string> agents_;
  std::vector<std::string> principals_;
  std::vector<std::string> groups_;
};

}  // namespace

std::vector<policy::Warning> lint_callers(const config::Config& config) {
  CallerLint lint(config);
  for (const auto* rules : {&config.policy.rules->all(), &config.policy.rules->marking().all()}) {
    for (const policy::Rule& rule : *rules) {
      const std::string label = "rule " + json::quote(rule.id);
      lint.check_names(label, rule.selectors);
      for (const policy::Quorum& quorum : rule.approvers.quorums) lint.check_quorum(label, quorum);
    }
  }
  for (const policy::RateLimit& limit : config.policy.rate_limits->all())
    lint.check_names("rate limit " + limit.identity, limit.selectors);
  return std::move(lint.warnings);
}

}  // namespace mcpgate::cli
