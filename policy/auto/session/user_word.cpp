#include "policy/auto/session/user_word.hpp"

#include "policy/auto/path_text.hpp"
#include "policy/auto/tool/profile.hpp"

namespace mcpgate::policy {

bool command_dictated(const Review& review) {
  const auto& intent = review.memory.intent;
  if ((intent.summary().asked & act::run) == 0) return false;
  bool any = false;
  bool all = true;
  for_each_argument(review.tool, review.arguments, [&](const Argument& argument) {
    const bool command = argument.role == Role::shell || argument.role == Role::sql;
    any = any || command;
    all = all && (command ? intent.dictated(argument.text())
                          : argument.role == Role::detail || argument.role == Role::content);
  });
  return any && all;
}

std::optional<Verdict> review_prohibition(const Review& review, const Finding& finding, bool dictated) {
  const auto& summary = review.memory.intent.summary();
  const bool changes = !finding.effects.only(Effect::read);
  if ((summary.barred | summary.limited) != 0 && (changes || finding.risk != Risk::harmless)) {
    const auto acts = deed_of_finding(finding).acts;
    // A program that is not known could be, or could start, the one that the user ruled out.
    const bool may_be_barred = finding.risk == Risk::unknown && finding.effects.any_of(Effect::execute) &&
                               (summary.limited & act::run) != 0 && !dictated;
    if (may_be_barred || ruled_out(review, acts != 0 ? acts : Acts{act::run}, finding.subjects)) {
      return Verdict{Permission::ask, "ruled_out", finding.sentence + ", though the user ruled that out"};
    }
  }
  if (changes && summary.forgotten) {
    return Verdict{Permission::ask, "memory_incomplete",
                   finding.sentence + ", and what the user said earlier was lost"};
  }
  return std::nullopt;
}

std::optional<Verdict> review_read_prohibition(const Review& review, const Target& target) {
  if ((review.memory.intent.summary().limited & act::looking) == 0 || !target.effects.any_of(Effect::read) ||
      (origin_of(review, target.text).mention.barred & act::looking) == 0)
    return std::nullopt;
  return Verdict{Permission::ask, "ruled_out", "reads " + text::brief(target.text) + ", which the user ruled out"};
}

}  // namespace mcpgate::policy
