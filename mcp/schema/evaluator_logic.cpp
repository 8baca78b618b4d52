#include <algorithm>

#include "mcp/schema/evaluator.hpp"

namespace mcpgate::schema {
namespace {

// The member of `value` that picks a branch of a tagged union, if it does not pick this one.
const Finding* wrong_tag(const Findings& findings, json::Value value) {
  const auto tag = std::ranges::find_if(findings, [&](const Finding& finding) {
    return finding.problem == Problem::mismatch && !finding.schema->choices.empty() &&
           finding.schema->choices.front().values.size() == 1 &&
           std::ranges::any_of(value.members(),
                               [&](json::Member member) { return member.value.node() == finding.at.node(); });
  });
  return tag == findings.end() ? nullptr : &*tag;
}

// How far a value is from a branch. Less is closer.
struct Distance {
  enum class Class : std::uint8_t { right_kind, wrong_tag, wrong_kind };
  Class rank = Class::right_kind;
  std::size_t faults = 0;
  const Finding* mismatch = nullptr;  // what rules the branch out, unless it is of the right kind

  Distance(const Findings& findings, json::Value value) {
    for (const Finding& finding : findings) {
      // A fault further in shows that the outer shape was right.
      faults += finding.at.node() == value.node() ? 2 : 1;
      if (finding.problem == Problem::mismatch && finding.at.node() == value.node()) mismatch = &finding;
    }
    if (mismatch != nullptr) {
      rank = Class::wrong_kind;
      return;
    }
    mismatch = wrong_tag(findings, value);
    if (mismatch != nullptr) rank = Class::wrong_tag;
  }
  [[nodiscard]] auto key() const { return std::pair(rank, faults); }
};

}  // namespace

bool Evaluator::check_logic(const Node& node, json::Value value, Seen* seen) {
  const Logic& logic = *node.logic;
  bool valid = true;
  for (const Node* part : logic.all_of) {
    if (!keep_going(evaluate(*part, value, seen), valid)) return false;
  }
  if (const Node* target = logic.dynamic_default) {
    for (const Scope* scope = scope_; scope != nullptr; scope = scope->outer, budget_.charge(1)) {
      if (const auto found = scope->anchors->find(logic.dynamic_name); found != scope->anchors->end())
        target = found->second;
    }
    if (!keep_going(evaluate(*target, value, seen), valid)) return false;
  }
  if (!logic.any_of.empty()) {
    const std::size_t enough = seen == nullptr ? 1 : SIZE_MAX;
    const bool matched = count_matches(logic.any_of, value, seen, enough, mode_.defaults_count) > 0;
    if (!keep_going(matched || explain_choice(node, logic.any_of, value), valid)) return false;
  }
  if (!logic.one_of.empty() && !keep_going(check_one_of(node, value, seen), valid)) return false;
  // Under `not` and `if`, `required` is a question about what was sent, so a default does not answer it.
  if (logic.negated != nullptr && try_branch(*logic.negated, value, nullptr, false)) {
    return fail(Problem::negated, *logic.negated, value);
  }
  if (logic.condition == nullptr) return valid;
  const Node* const next = try_branch(*logic.condition, value, seen, false) ? logic.then : logic.otherwise;
  return (next == nullptr || evaluate(*next, value, seen)) && valid;
}

bool Evaluator::try_branch(const Node& branch, json::Value value, Seen* seen, bool defaults_count) {
  const Mode quiet{.defaults_count = defaults_count};
  if (seen == nullptr || budget_.exhausted()) return evaluate_in(quiet, branch, value);
  Seen trial = *seen;
  budget_.charge(std::ssize(trial) / 64);
  if (!evaluate_in(quiet, branch, value, &trial)) return false;
  *seen = std::move(trial);
  return true;
}

std::size_t Evaluator::count_matches(const Nodes& branches, json::Value value, Seen* seen, std::size_t enough,
                                     bool defaults_count) {
  std::size_t count = 0;
  for (const Node* branch : branches) {
    if (try_branch(*branch, value, seen, defaults_count) && ++count == enough) break;
  }
  return count;
}

bool Evaluator::check_one_of(const Node& node, json::Value value, Seen* seen) {
  const Nodes& branches = node.logic->one_of;
  const Seen before = seen != nullptr ? *seen : Seen();
  const std::size_t count = count_matches(branches, value, seen, 2, mode_.defaults_count);
  if (count < 2) return count == 1 || explain_choice(node, branches, value);
  // Defaults must not spoil a value that matches one branch as it stands.
  if (seen != nullptr) *seen = before;
  const bool may_differ = mode_.defaults_count && !program_.spellings.empty();
  return (may_differ && count_matches(branches, value, seen, 2, false) == 1) ||
         fail(Problem::several_alternatives, node, value);
}

bool Evaluator::explain_choice(const Node& node, const Nodes& branches, json::Value value) {
  if (mode_.findings == nullptr || !mode_.explains_choices) return fail(Problem::no_alternative, node, value);
  std::vector<Findings> surveys(branches.size());
  std::vector<Distance> distances;
  for (std::size_t index = 0; index < branches.size(); ++index) {
    evaluate_in({&surveys[index], mode_.defaults_count, false}, *branches[index], value);
    distances.emplace_back(surveys[index], value);
  }
  Findings& findings = *mode_.findings;
  if (budget_.exhausted() || findings.size() >= max_findings) return false;
  const auto closest = std::ranges::min_element(distances, {}, &Distance::key);
  if (closest->mismatch != nullptr) {
    Finding& merged = findings.emplace_back(*closest->mismatch);
    for (const Distance& distance : distances) {
      if (distance.mismatch != nullptr && distance.mismatch->at.node() == merged.at.node()) {
        merged.alternatives.push_back(distance.mismatch->schema);
      }
    }
    return false;
  }
  const std::size_t first = findings.size();
  const auto branch = static_cast<std::size_t>(closest - distances.begin());
  evaluate(*branches[branch], value);
  // With only one branch of the right kind, as in "string or null", there is no choice to speak of.
  if (std::ranges::count(distances, Distance::Class::right_kind, &Distance::rank) < 2) return false;
  for (std::size_t index = first; index < findings.size(); ++index) {
    if (findings[index].branch != 0) continue;
    findings[index].branch = branch + 1;
    findings[index].branch_count = branches.size();
    if (findings[index].problem == Problem::missing && findings[index].at.node() == value.node())
      findings[index].alternatives = branches;
  }
  return false;
}

}  // namespace mcpgate::schema
