#include "policy/rules/condition.hpp"

#include "mcp/json/writer.hpp"
#include "policy/auto/path.hpp"

namespace mcpgate::policy {
namespace {

// Looks for one reading that matches or, for an allow rule, for one that does not.
class Tally final : public ReadingVisitor {
 public:
  Tally(const Condition& condition, Subject& subject, bool allows)
      : condition_(condition), subject_(subject), allows_(allows), holds_(allows) {}

  bool visit(const Reading& reading) override {
    if (holds_ == allows_) holds_ = matches(reading);
    return holds_ == allows_;
  }
  [[nodiscard]] bool holds() const { return holds_; }

 private:
  [[nodiscard]] bool matches(const Reading& reading) const {
    if (reading.kind == Reading::Kind::unreadable) return !allows_;
    if (condition_.exists) return ((reading.kind == Reading::Kind::given) == *condition_.exists) != condition_.negated;
    if (reading.kind == Reading::Kind::empty && allows_) return false;
    if (!reading.value) return condition_.if_missing.value_or(false);
    Truth all = Truth::yes;
    for (const Comparison& comparison : condition_.comparisons) {
      all = std::min(all, compare(comparison, reading.value, subject_));
    }
    return all == Truth::unknown ? !allows_ : (all == Truth::yes) != condition_.negated;
  }

  const Condition& condition_;
  Subject& subject_;
  bool allows_;
  bool holds_;
};

// A path is tested in its normal form, so that `..` takes no glob out of its folder.
std::optional<std::string> tested_text(const Target& target, const Place& place) {
  if (!target.resolved) return {};
  if (target.kind != Target::Kind::path) return target.text;
  return normalise_path(target.text, place.cwd);
}

Truth holds_of_targets(const Condition& condition, Subject& subject, bool allows) {
  const Analysis& analysis = subject.analysis();
  Tally tally(condition, subject, allows);
  bool found = false;
  for (const Target& target : analysis.targets) {
    if (target.kind != condition.target) continue;
    found = true;
    if (condition.exists) {
      tally.visit({Reading::Kind::given});
    } else if (const auto text = tested_text(target, subject.call().place)) {
      tally.visit({Reading::Kind::given, json::Document::trusted(json::quote(*text)).root()});
    } else {
      tally.visit({Reading::Kind::unreadable});
    }
  }
  if (!found) tally.visit({Reading::Kind::missing});
  const bool unparsed = std::ranges::find(analysis.findings, Risk::unparsed, &Finding::risk) != analysis.findings.end();
  if (allows) return truth_of(tally.holds() && !unparsed);
  return unparsed && !tally.holds() ? Truth::unknown : truth_of(tally.holds());
}

}  // namespace

Truth Condition::holds(Subject& subject, bool allows) const {
  subject.begin_condition();
  if (target) return holds_of_targets(*this, subject, allows);
  Tally tally(*this, subject, allows);
  arg.read(subject.call().arguments, subject.call().tool->definition.root(), null_is_a_value || exists.has_value(),
           tally);
  return truth_of(tally.holds());
}

}  // namespace mcpgate::policy
