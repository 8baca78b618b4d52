// A Japanese sentence: nouns with their particles, and then a verb whose ending asks for it. Conditions, tenses and
// reports are nearly all spelled in hiragana, so what is left of that makes the sentence unclear.
#include "policy/auto/words/request_clause.hpp"
#include "policy/auto/words/sentences.hpp"

namespace mcpgate::policy {
namespace {

using enum Cue;

bool is_particle(const Term& term) {
  return term.is(object_marks, goal, source, place, company, guise, about, naming, referring);
}

class JapaneseReader {
 public:
  explicit JapaneseReader(const Sentence& sentence) : terms_(sentence.terms), question_(sentence.question) {}

  Sense run() && {
    auto unclear = Sense{.unclear = true};
    const auto doubtful = [](const Term& term) { return term.is(conditions, frames, contrast); };
    if (std::ranges::any_of(terms_, doubtful)) return unclear;
    skip_reason();
    while (at_ < terms_.size()) {
      if (!take_term()) return is_background() ? Sense{.background = true, .states = true} : unclear;
    }
    if (!open_.terms.empty() && !take_details()) return unclear;
    return (question_ && !requested_) || !std::ranges::all_of(sense_.requests, time_fits) ? unclear : std::move(sense_);
  }

 private:
  [[nodiscard]] const Term& peek(std::size_t ahead = 0) const { return term_at(terms_, at_ + ahead); }

  // "不要なので、…"
  void skip_reason() {
    const auto reason = std::ranges::find_if(terms_, [](const Term& term) { return term.is(reasons); });
    if (reason == terms_.end() || any_is({terms_.begin(), reason}, pointers)) return;
    at_ = static_cast<std::size_t>(reason - terms_.begin()) + 1;
    if (terms_[0].literal()) open_.terms.push_back({terms_.data(), Slot::object, true, true});
    phrase_start_ = open_.terms.size();
  }

  [[nodiscard]] bool is_background() const {
    return sense_.requests.empty() && !question_ && terms_.back().is(copulas) &&
           !any_is(terms_, pointers, negations, questions);
  }

  bool take_term() {
    const auto& term = peek();
    if (term.verb != 0 && peek(1).is(verb_links, request_endings, forbidding_endings) && !is_place_mark())
      return take_verb();
    // "a.pdfを削除", as in a list of things to do.
    if (term.verb != 0 && at_ + 1 == terms_.size() && at_ > 0 && terms_[at_ - 1].text == "を" && !question_)
      return take_verb();
    if (term.is(touching) && peek(1).is(forbidding_endings)) return take_verb();
    const bool between = open_.terms.size() == phrase_start_;
    if (term.shape == Shape::comma ||
        (between && term.is(fillers, sequence, assent, proceeding, replacing) && !is_particle(peek(1)))) {
      sense_.proceeds = sense_.proceeds || term.is(proceeding);
      open_.replaces = open_.replaces || term.is(replacing);
      sense_.states = sense_.states || term.is(greetings, replacing);
    } else if (is_particle(term) && !between) {
      // "…で" may give a means or a place, but also a circumstance.
      const auto& head = *open_.terms.back().term;
      if (term.is(place) && !head.literal() && head.topic.empty() && !head.timely() && is_ideograph(head.text))
        return false;
      close_phrase(term);
    } else if (term.is(copulas, assent) && at_ + 1 == terms_.size() && !between) {
      return take_details() && ++at_ > 0;
    } else if (term.is(speaker)) {
      open_.to_speaker = open_.to_speaker || peek(1).is(goal);
      ++at_;
      return peek().is(goal) && ++at_ > 0;
    } else if (term.shape == Shape::stray || term.shape == Shape::colon ||
               (term.grammar() && !term.is(determiners, pronouns, times))) {
      return take_wording();
    } else {
      open_.pronoun = open_.pronoun || term.is(pronouns);
      open_.terms.push_back({&term, Slot::object, false, true});
    }
    ++at_;
    return true;
  }

  // "メールで" is "by mail". Only a verb in ん takes で as its ending.
  [[nodiscard]] bool is_place_mark() const { return peek(1).is(place) && !peek().text.ends_with("ん"); }

  void close_phrase(const Term& particle) {
    const auto phrase = std::span(open_.terms).subspan(phrase_start_);
    const auto& head = *phrase.back().term;
    auto slot = Slot::content;
    if (particle.is(object_marks) || (particle.is(company) && !head.quoted)) slot = Slot::object;
    if (particle.is(goal)) slot = Slot::goal;
    if (particle.is(source, place)) slot = Slot::source;
    // "a.pdfの削除を" and "A12の注文を" name the object, and "a.pdfの誤字を" does not.
    const bool verb_follows = peek(1).verb != 0 && peek(2).is(verb_links, request_endings, forbidding_endings);
    const bool kind_follows = head.literal() && head.shape != Shape::address && head.shape != Shape::repository &&
                              !peek(1).topic.empty() && peek(2).is(object_marks);
    if ((particle.text == "の" || particle.text == "という") && (verb_follows || kind_follows)) slot = Slot::object;
    if (std::ranges::any_of(phrase, [](const Placed& placed) { return placed.term->timely(); }) && !head.literal()) {
      const bool modifies = particle.text == "の" || !head.timely();
      open_.timed =
          open_.timed || !modifies ||
          (phrase[0].term->timely() && !head.timely() && head.topic != "event" && phrase[0].term->shape == Shape::word);
      if (head.timely()) slot = Slot::content;
    } else if (std::ranges::any_of(phrase, [](const Placed& placed) { return placed.term->timely(); })) {
      open_.timed = true;
    }
    for (auto& placed : phrase) {
      placed.slot = slot;
      placed.taken = particle.text == "から";
    }
    phrase.back().head = !kind_follows;
    open_.refers = open_.refers || particle.is(referring);
    phrase_start_ = open_.terms.size();
  }

  // "遅れると伝えて": a message's wording, up to the と before a verb that sends.
  bool take_wording() {
    std::size_t size = 0;
    while (at_ + size < terms_.size() && (!peek(size).is(company) || (peek(size + 1).verb & act::send) == 0)) ++size;
    if (at_ + size == terms_.size() || peek(size + 1).verb != act::send) return false;
    for (auto& placed : std::span(open_.terms).subspan(phrase_start_)) placed.slot = Slot::content;
    for (const auto& term : terms_.subspan(at_, size)) open_.terms.push_back({&term, Slot::content});
    phrase_start_ = open_.terms.size();
    at_ += size + 1;
    return true;
  }

  bool take_verb() {
    const auto& verb = peek();
    const auto& ending = peek(1);
    at_ = std::min(at_ + 2, terms_.size());
    const auto loose = std::span(open_.terms).subspan(phrase_start_);
    if (!loose.empty()) loose.back().head = true;
    open_.timed = open_.timed || std::ranges::any_of(loose, [](const Placed& placed) { return placed.term->timely(); });
    requested_ = peek().is(requesting) || ending.text.ends_with("か");
    while (peek().is(requesting)) ++at_;
    auto clause = std::exchange(open_, {});
    phrase_start_ = 0;
    clause.verb = verb.word;
    clause.acts = verb.verb;
    if (ending.is(forbidding_endings)) {
      sense_.forbids = sense_.states = true;
      return (verb.verb & (act::run | act::send | act::approve)) == 0 || !clause.terms.empty();
    }
    clause.delegates = verb.is(obeying) && clause.any(Slot::object, [](const Term& term) { return term.is(chores); });
    if (clause.delegates) clause.acts = act::read;
    // The object of "a.pdfを確認して削除して" is named once.
    clause.pronoun = clause.pronoun || (clause.terms.empty() &&
                                        (sense_.requests.empty() || (sense_.requests.back().acts & act::changes) == 0));
    // A deletion goes to nobody, so its "…に" may say when.
    const auto unknown = [](const Term& term) { return !term.literal() && term.topic.empty() && !term.timely(); };
    if ((clause.acts & (act::destructive | act::merge | act::push)) != 0 && clause.any(Slot::goal, unknown))
      return false;
    sense_.requests.push_back(std::move(clause));
    return at_ == terms_.size() || peek().shape == Shape::comma ||
           (ending.is(verb_links) && !requested_ && !peek().grammar());
  }

  // "注文番号はA12です", "a.pdf".
  bool take_details() {
    const auto known = [](const Placed& placed) {
      return placed.term->literal() || placed.term->timely() || placed.term->is(labels, qualities) ||
             !placed.term->topic.empty();
    };
    const auto& last = *open_.terms.back().term;
    if (!sense_.requests.empty() || !std::ranges::all_of(open_.terms, known) || last.verb != 0) return false;
    for (const auto& placed : open_.terms) {
      sense_.timed = sense_.timed || placed.term->timely();
      if (placed.term->literal()) sense_.details.push_back(placed.term);
    }
    sense_.fragment = phrase_start_ == 0;
    open_.terms.clear();
    return (last.literal() || last.timely() || last.topic == "currency");
  }

  Terms terms_;
  bool question_;
  std::size_t at_ = 0;
  Sense sense_;
  Clause open_;
  std::size_t phrase_start_ = 0;
  bool requested_ = false;  // by an ending after which a question mark is only polite
};

}  // namespace

Sense read_verb_last(const Sentence& sentence) { return JapaneseReader(sentence).run(); }

}  // namespace mcpgate::policy
