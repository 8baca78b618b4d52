#include <algorithm>
#include <span>

#include "policy/auto/tool/deed.hpp"
#include "policy/auto/tool/report_words.hpp"
#include "policy/auto/words/sentences.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::policy {
namespace {

using text::listed;
using Use = Word::Use;

// The verb of a description's word, in the plain form or with -s.
struct Said {
  const Word* word;
  bool third_person;
};

Said said_by(std::string_view token) {
  const auto& plain = look_up(token);
  return plain.acts != 0 ? Said{&plain, false} : Said{&look_up_inflected(token, "s"), true};
}

Deed deed_said(std::string_view token, Said said) {
  if (said.third_person) token.remove_suffix(look_up(token.substr(0, token.size() - 1)).acts != 0 ? 1 : 2);
  return {.acts = said.word->acts, .verb = std::string(token), .firm = said.word->use == Use::verb};
}

// Skips a product's name and openings like "Use this tool to".
std::size_t find_lead(std::span<const Token> tokens) {
  constexpr std::size_t reach = 8;
  for (std::size_t i = 0; i < std::min(tokens.size(), reach); ++i) {
    const auto token = tokens[i].text;
    if (among<"opening_verbs">(token) && i + 1 < tokens.size() &&
        among<"words_after_opening_verbs">(tokens[i + 1].text)) {
      continue;
    }
    const bool follows_opening = i <= 1 || tokens[i].after_pause || tokens[i - 1].text.ends_with("ly") ||
                                 among<"words_before_the_lead">(tokens[i - 1].text);
    const auto* word = said_by(token).word;
    const bool no_object = i + 1 < tokens.size() && among<"words_after_a_noun">(tokens[i + 1].text);
    const bool noun = (i == 1 || no_object) && word->use != Use::verb && (word->acts & act::changes) != 0;
    if (word->acts != 0 && follows_opening && !noun) return i;
  }
  return tokens.size();
}

bool is_quality(std::string_view word) { return among<"answer_qualities">(word); }

bool names_change(std::span<const Token> tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) {
    const auto* word = said_by(token.text).word;
    return (word->use == Use::verb && (word->acts & act::changes) != 0) || listed("is are will", token.text);
  });
}

// "The latest price", "Who can edit a page". A change's input is described likewise, so these count only as much as
// "Returns" would, and never make a noun of the name's verb.
bool tells_an_answer(std::span<const Token> tokens) {
  const auto instructs = [](const Token& token) { return listed("to should must", token.text); };
  if (tokens.size() < 3 || std::ranges::any_of(tokens, instructs)) return false;
  const auto [first, second] = std::pair(tokens[0].text, tokens[1].text);
  if (first == "who") return among<"words_after_who">(second);
  const bool ranks = among<"superlatives">(second);
  return first == "the" && (is_quality(second) || ranks) && !names_change(tokens);
}

// "Latest price of a ticker" says what is returned. "Tops up the account" begins with a verb, whichever it is.
Deed::Opening opening_of(std::span<const Token> tokens) {
  if (tokens.size() < 3) return tokens.empty() ? Deed::Opening::none : Deed::Opening::unclear;
  const auto first = tokens[0].text;
  const auto second = tokens[1].text;
  if (first == "whether") return Deed::Opening::noun;
  if (listed("report reports", first) && among<"words_after_report">(second)) return Deed::Opening::noun;
  if (said_by(first).word->acts != 0) return Deed::Opening::unclear;
  if (among<"words_after_a_verb">(second)) return Deed::Opening::unknown_verb;
  const bool things =
      first.ends_with('s') && is_known_noun(std::string(first)) &&
      (listed("of that which", second) || (second.ends_with("ed") && listed("to by in", tokens[2].text)));
  return (is_quality(first) || things) && !names_change(tokens) ? Deed::Opening::noun : Deed::Opening::unclear;
}

// The plain form of a first word in -s that has an object, and that the tables lack.
std::string unknown_third_person(std::span<const Token> tokens) {
  if (tokens.size() < 2 || !tokens[0].text.ends_with('s') || said_by(tokens[0].text).word->acts != 0 ||
      among<"words_after_a_plural">(tokens[1].text)) {
    return {};
  }
  return std::string(tokens[0].text.substr(0, tokens[0].text.size() - 1));
}

// A change that is told in passing: "…, consuming it", "after which it is permanently deleted".
Deed change_in_passing(std::span<const Token> tokens) {
  for (std::size_t i = 2; i < tokens.size(); ++i) {
    if (look_up(tokens[i - 1].text).is(Cue::negations) || listed("if whether", tokens[i - 1].text)) break;
    const bool participle = (tokens[i].after_pause || tokens[i - 1].text == "and") && i + 1 < tokens.size() &&
                            listed("it them one", tokens[i + 1].text);
    const bool passive = among<"adverbs_of_change">(tokens[i - 1].text) && listed("is are be", tokens[i - 2].text);
    if (!participle && !passive) continue;
    const auto& word = look_up_inflected(tokens[i].text, passive ? "ed" : "ing");
    if (word.use == Use::verb && (word.acts & act::changes) != 0) return {.acts = word.acts, .verb = "change"};
  }
  return {};
}

// "Generates a new address", "Issue a fresh token".
bool makes_something_new(std::span<const Token> tokens) {
  return tokens.size() > 3 && among<"issuing_verbs">(tokens[0].text) && tokens[1].text == "a" &&
         listed("new fresh", tokens[2].text);
}

bool is_arithmetic(std::span<const Token> tokens) {
  return tokens.size() > 2 && tokens[0].text.starts_with("evaluate") &&
         std::ranges::any_of(tokens.subspan(1, 2),
                             [](const Token& token) { return listed("arithmetic mathematical math", token.text); });
}

// "Lists an item for sale", unlike "Lists the items for sale".
bool offers_for_sale(std::span<const Token> tokens) {
  if (tokens.size() < 4 || !listed("list lists", tokens[0].text)) return false;
  const bool one = listed("a an one", tokens[1].text) ||
                   (listed("the this your", tokens[1].text) && !tokens[2].text.ends_with('s') &&
                    among<"sale_prepositions">(tokens[3].text));
  return one && !tokens[2].text.ends_with('s') &&
         std::ranges::none_of(tokens.first(std::min<std::size_t>(tokens.size(), 5)),
                              [](const Token& token) {
                                return token.text == "of" ||
                                       (token.text.ends_with('s') && token.text != "lists" && token.text != "this");
                              }) &&
         std::ranges::any_of(tokens, [](const Token& token) { return among<"sale_words">(token.text); });
}

// "Request a refund".
bool claims_money(std::span<const Token> tokens) {
  return tokens.size() > 2 && listed("request requests", tokens[0].text) && topic_of(tokens[2].text) == "money" &&
         (tokens.size() == 3 || among<"claim_prepositions">(tokens[3].text));
}

// Whether the verb at `at` acts on something. Otherwise it may be a noun: "news and updates about a team".
bool takes_object(std::span<const Token> tokens, std::size_t at, Said said) {
  if (at + 1 == tokens.size() || tokens[at + 1].after_pause) return false;
  const auto next = tokens[at + 1].text;
  if (said.word->acts == act::remove || !said.third_person) return true;
  if (among<"object_starts">(next)) return true;
  const bool leads_on =
      look_up(next).is_grammar() || next.ends_with("ed") || next.ends_with("ing") || among<"words_that_lead_on">(next);
  return at > 0 && tokens[at - 1].text == "and" && (!leads_on || next.contains('-'));
}

// A change that the sentence says the tool makes besides: "Reads a message and deletes it".
Deed admitted_change(std::span<const Token> tokens, bool first, bool third_person) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto token = tokens[i].text;
    if (look_up(token).is(Cue::negations) || (i > 0 && among<"words_before_advice">(token))) break;
    const auto said = said_by(token);
    constexpr Acts telling = act::create | act::update | act::move | act::send | act::pay | act::buy | act::publish |
                             act::grant | act::destructive | act::install | act::deploy | act::upload | act::approve |
                             act::revoke;
    const bool acts_on_it = said.word->use == Use::verb_or_noun && (said.word->acts & ~act::update) != 0 && i > 0 &&
                            tokens[i - 1].text == "and" && i + 1 < tokens.size() &&
                            among<"short_object_starts">(tokens[i + 1].text);
    if ((said.word->acts & telling) == 0 || (said.word->use != Use::verb && !acts_on_it)) continue;
    const auto before = i > 0 ? tokens[i - 1].text : "";
    const bool has_object = takes_object(tokens, i, said);
    const bool as_a_result =
        before == "which" && tokens[i - 1].after_pause && has_object && listed("it them", tokens[i + 1].text);
    const bool joined = first && i > 0 && (listed("and or then", before) || tokens[i].after_pause) &&
                        said.third_person == third_person && (has_object || (!third_person && !tokens[i].after_pause));
    const bool stated = listed("permanently irreversibly", before) ||
                        (has_object && (said.third_person ? i == 0 || among<"words_before_a_stated_change">(before)
                                                          : before == "will"));
    if (joined || stated || as_a_result) return deed_said(token, said);
  }
  return {};
}

}  // namespace

Deed deed_of_description(std::string_view description) {
  constexpr std::size_t bytes_read = 2000;
  Sentences sentences(description.substr(0, bytes_read), {.line_ends_sentence = true});
  auto tokens = sentences.next();
  const auto lead = find_lead(tokens);
  if (makes_something_new(tokens)) return {.acts = act::create, .verb = "create"};
  if (offers_for_sale(tokens)) return {.acts = act::publish, .verb = "list"};
  if (claims_money(tokens)) return {.acts = act::pay, .verb = "request"};
  const auto opening = opening_of(tokens);
  const auto unknown_verb = unknown_third_person(tokens);
  const auto passing = change_in_passing(tokens);
  Deed deed;
  bool third_person = false;
  if (opening == Deed::Opening::noun || tells_an_answer(tokens)) {
    deed = {.acts = act::read, .verb = "get"};
    // "Who can view or edit a page" tells of others' acts.
    if (tokens[0].text == "who") tokens = tokens.first(1);
  } else if (lead < tokens.size()) {
    const auto said = said_by(tokens[lead].text);
    deed = deed_said(tokens[lead].text, said);
    third_person = said.third_person;
    tokens = tokens.subspan(lead);
    // "Generates" and "runs" are said of reports and searches as well.
    if (said.word->use == Use::by_object || among<"vague_verbs">(deed.verb) || is_arithmetic(tokens)) {
      deed = {};
    }
    if (deed.changes()) return deed;
  }
  for (bool first = true; !tokens.empty(); first = false, tokens = sentences.next()) {
    if (auto change = admitted_change(tokens, first, third_person); change.changes()) return change;
  }
  deed.opening = opening;
  if (deed.acts == 0) deed.verb = unknown_verb;
  return passing.changes() ? passing : deed;
}

}  // namespace mcpgate::policy
