#include "policy/auto/tool/report_words.hpp"

#include "policy/auto/words/lexicon.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::policy {

bool is_calculation(const std::string& word) { return among<"calculations">(word) || word.ends_with("thinking"); }

bool is_report(const std::string& word) { return among<"reports">(word) || is_calculation(word); }

bool is_known_noun(const std::string& word) {
  const bool by_ending = word.size() > 5 && text::any_glob_matches("*ing *ation *ment *ity *ness *ics *ers", word);
  return by_ending || among<"report_subjects">(word) || is_report(word) || among<"report_subjects">(topic_of(word)) ||
         !look_up(topic_of(word)).topic.empty();
}

}  // namespace mcpgate::policy
