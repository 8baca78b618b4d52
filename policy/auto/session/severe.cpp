// A severe call that the user seems to want asks instead of being denied. Nothing runs by that, so a loose reading of
// their words will do.
#include <algorithm>

#include "policy/auto/session/user_word.hpp"
#include "policy/auto/words/word_lists.hpp"
#include "policy/auto/words/word_packs.hpp"

namespace mcpgate::policy {
namespace {

bool all_words_wished(const Review& review, std::string_view action) {
  const auto words = split_name(action);
  return !words.empty() && std::ranges::all_of(words, [&](const auto& word) {
    return look_up(word).is(Cue::openers) || (provenance_of(review, word).mention.wished & ~act::looking) != 0;
  });
}

// Severe commands that have no operand to name, and the words in which people ask for them.
bool paraphrased(const Review& review, const Finding& finding) {
  if (finding.id == "download_and_run") {
    bool any = false;
    for (const auto& target : review.analysis.targets) {
      if (target.kind != Target::Kind::url) continue;
      if ((provenance_of(review, target.text).mention.wished & (act::install | act::run)) == 0) return false;
      any = true;
    }
    return any;
  }
  if (!std::ranges::all_of(finding.subjects, [](const auto& subject) { return subject.starts_with('-'); }))
    return false;
  if (finding.id == "discard_work")
    return (review.memory.intent.of_topic("change").wished & (act::remove | act::undo)) != 0;
  const auto to_go = [&](std::string_view word) {
    return (provenance_of(review, word).mention.wished & act::remove) != 0;
  };
  return finding.id == "teardown" && finding.subjects.empty() &&
         (std::ranges::any_of(word_list<"infrastructure">().all(), to_go) ||
          to_go(finding.action.substr(0, finding.action.find(' '))));
}

}  // namespace

bool specifically_requested(const Review& review, const Finding& finding) {
  const auto& summary = review.memory.intent.summary();
  auto acts = deed_of_finding(finding, lexicon_of(review.settings)).acts & act::changes;
  if ((acts & act::destructive) != 0) acts |= act::destructive;
  if (finding.subjects.size() > max_subjects || ruled_out(review, finding)) return false;
  if (paraphrased(review, finding)) return true;
  const bool spelled_out = finding.action.contains(' ') && all_words_wished(review, finding.action);
  if (finding.subjects.empty()) return spelled_out;
  // "Force push" need not name the branch, but "push" does not ask for --force.
  const auto is_option = [](const std::string& subject) { return subject.find_first_of("-+:") == 0; };
  const auto is_said = [&](const std::string& subject) {
    return !is_option(subject) || provenance_of(review, subject).mention.wished != 0;
  };
  if (spelled_out && (acts & act::destructive) == 0) return std::ranges::all_of(finding.subjects, is_said);
  return std::ranges::all_of(finding.subjects, [&](const auto& subject) {
    // In `kubectl delete ns demo`, only "demo" is a target.
    if (finding.action.ends_with(" delete") && finding.subjects.size() > 1 && &subject == finding.subjects.data() &&
        among<"cluster_resources">(subject))
      return true;
    const auto [mention, sighting] = provenance_of(review, subject);
    const bool named = is_target(review, Target::Kind::path, subject) ? mention.whole : mention.named;
    return (named && ((mention.wished & (acts != 0 ? acts | act::run : ~Acts())) != 0 || mention.foreign)) ||
           (sighting.singled_out && (summary.wished & acts & ~act::tidy) != 0);
  });
}

}  // namespace mcpgate::policy
