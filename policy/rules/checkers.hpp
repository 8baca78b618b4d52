#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "policy/rules/rule_set.hpp"

// A checker is a service outside the gateway that has a say on calls or results. This is which of them a call must
// meet, and what their verdicts do. Asking them is left to the caller, so deciding stays free of waiting.
namespace mcpgate::policy {

struct Checker : Rule {
  // Only one that settles may loosen: it answers an ask in a person's place, where an allow rule could.
  enum class Stage : std::uint8_t { call, result, settle };
  Stage stage = Stage::call;
};

// The checkers that cover a call, and what they are told of it beyond its request.
struct Referral {
  std::vector<const Checker*> checkers;
  std::vector<std::string> effects;
  std::vector<std::string> marks;

  [[nodiscard]] std::vector<const Checker*> at(Checker::Stage stage) const;
};

class Checkers : public Selection<Checker> {
 public:
  using Selection::Selection;

  // Null if none covers the call.
  [[nodiscard]] std::shared_ptr<const Referral> covering(Subject& subject, bool may_settle) const;
};

// What one checker said.
struct Check {
  enum class Verdict : std::uint8_t { allow, ask, failed, deny };  // the strictest is the greatest
  const Checker* checker = nullptr;
  Verdict verdict = Verdict::failed;
  std::string message;
  std::string model;
  bool replaced_result = false;

  // A checker that only observes never does.
  [[nodiscard]] bool objects() const { return verdict != Verdict::allow && !checker->observe; }
  [[nodiscard]] Reason reason() const;
};

// Those of the `call` stage can make the decision stricter. Those that settle allow an ask if all of them agree.
void apply_checks(Decision& decision, std::span<const Check> checks);

// An event's `gateway.checks`; empty if there are none.
std::string checks_json(std::span<const Check> checks);
// What the referral's checkers of calls said according to such a text. Nothing if it lacks one that would be asked.
std::optional<std::vector<Check>> recorded_checks(const Referral& referral, json::Value recorded);

}  // namespace mcpgate::policy
