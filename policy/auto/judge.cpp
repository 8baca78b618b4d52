#include "policy/auto/judge.hpp"

#include <algorithm>

#include "policy/auto/session/user_word.hpp"
#include "policy/auto/session_memory.hpp"
#include "policy/auto/tool/profile.hpp"

namespace mcpgate::policy {
namespace {

const Recollection& recollection_of(const SessionMemory* memory) {
  static const Recollection nothing("");
  return memory != nullptr ? memory->recollection() : nothing;
}

Verdict judge_finding(const Review& review, const Finding& finding, bool dictated) {
  const auto& summary = review.memory.intent.summary();
  const auto as = [&](Permission permission, bool rule_may_settle = false) {
    return Verdict{permission, finding.id, finding.sentence, rule_may_settle};
  };
  if (finding.risk == Risk::forbidden) return as(Permission::deny);
  if (finding.risk == Risk::unparsed) return as(Permission::ask);
  if (finding.risk == Risk::severe) {
    return as(summary.spoke && (dictated || specifically_requested(review, finding)) ? Permission::ask
                                                                                     : Permission::deny);
  }
  if (auto objection = review_prohibition(review, finding, dictated)) return *std::move(objection);
  if (finding.risk <= Risk::contained) return as(Permission::allow);
  if (dictated) return {Permission::allow, "user_requested", finding.sentence + ", as the user asked"};
  return finding.risk == Risk::unknown ? as(Permission::ask, true) : review_request(review, finding);
}

// The strictest verdict stands. Among asks, one that no rule may settle comes first.
void keep_stricter(std::optional<Verdict>& kept, std::optional<Verdict> other) {
  const auto rank = [](const Verdict& verdict) {
    const bool telling =
        verdict.permission == Permission::ask ? !verdict.rule_may_settle : verdict.finding != "read_only";
    return std::pair(verdict.permission, telling);
  };
  if (other && (!kept || rank(*other) > rank(*kept))) kept = std::move(other);
}

}  // namespace

Verdict judge(const ToolProfile& profile, json::Value arguments, const Analysis& analysis, const AutoSettings& settings,
              const SessionMemory* memory, const SecretScanner& secrets, const NamedByRule& named_by_rule) {
  const Review review{profile, arguments, analysis, settings, recollection_of(memory), named_by_rule};
  auto verdict = review_secrets(review, secrets);
  const bool dictated = command_dictated(review);
  for (const auto& finding : analysis.findings) keep_stricter(verdict, judge_finding(review, finding, dictated));
  for (const auto& target : analysis.targets) {
    keep_stricter(verdict, review_fetch(review, target));
    keep_stricter(verdict, review_read_prohibition(review, target));
  }
  return verdict.value_or(Verdict{Permission::allow, "read_only", "only reads"});
}

}  // namespace mcpgate::policy
