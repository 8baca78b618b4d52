// Prohibitions and wishes. Only an instruction forbids: "don't commit", but not "the hooks don't commit".
#include "policy/auto/words/request_clause.hpp"

namespace mcpgate::policy {
namespace {

using enum Cue;

constexpr std::size_t longest_object = 24;
// "Don't touch it" leaves reading, running and writing to people alone.
constexpr Acts altering = act::changes & ~(act::send | act::run);

bool is_link(const Term& term) {
  return term.shape == Shape::comma || term.shape == Shape::colon || term.is(fillers, sequence, contrast, replacing);
}

// Adds the terms up to the end of the verb's objects, and says how many there were.
std::size_t add_objects(Terms terms, Clause& clause) {
  auto slot = Slot::object;
  std::size_t size = 0;
  for (; size < std::min(terms.size(), longest_object); ++size) {
    const auto& term = terms[size];
    const auto& next = term_at(terms, size + 1);
    const bool joins = term.shape == Shape::comma || term.is(sequence) || term.text == "or" || term.text == "или";
    const bool lists =
        term.shape == Shape::comma ? next.literal() : next.verb == 0 || next.word->use != Word::Use::verb;
    clause.for_now = clause.for_now || term.is(for_now);
    if (joins && lists && size > 0 && !next.is(forbidding, subjects)) continue;
    if (joins || (term.is(relatives, reasons, conditions, contrast, untouched, excepting) && !term.is(determiners)))
      break;
    if (term.is(goal, company)) slot = Slot::goal;
    if (term.is(source, inside, place, purpose, about) && !term.is(goal)) slot = Slot::source;
    clause.pronoun = clause.pronoun || (term.is(pronouns) && !term.is(quantifiers, determiners));
    clause.terms.push_back({&term, slot});
  }
  return size;
}

class ProhibitionFinder {
 public:
  ProhibitionFinder(const Sentence& sentence, const Lexicon& lexicon, std::vector<Clause>& found)
      : terms_(sentence.terms), lexicon_(lexicon), found_(found) {}

  void run() {
    for (std::size_t at = 0; at < terms_.size(); ++at) {
      const auto& term = terms_[at];
      const bool starts = opens_part_ && (instructs_ || after_pause_);
      if (term.is(looking_only)) found_.push_back({.verb = term.word, .acts = act::changes});
      // "To Bob, not to Eve".
      const bool opposes = (term.text == "not" || term.text == "не") && opens_part_ && at > 0 &&
                           peek(at + 1).verb == 0 && !peek(at + 1).is(touching);
      if (term.is(forbidding) && !opposes &&
          (starts || peek(at + 1).command || (peek(at + 1).is(touching) && is_cyrillic(term.text)))) {
        take_verbs(at + 1, term);
      } else if (term.is(forbidding_gerunds) && (starts || (instructs_ && term.text == "without"))) {
        take_gerund(at + 1, term);
      } else if (term.is(forbidding_passives) || (term.is(untouched) && term.text.contains("limits"))) {
        take_passive(at);
      } else if (starts && (term.is(keeping) || (term.is(touching) && term.text.contains(' ')))) {
        take_keeping(at);
      } else if (instructs_ && (term.is(excepting) || opposes)) {
        add({.verb = term.word, .acts = last_acts_, .excepts = true}, terms_.subspan(at + 1));
      }
      advance(at);
    }
  }

 private:
  [[nodiscard]] const Term& peek(std::size_t at) const { return term_at(terms_, at); }

  void advance(std::size_t at) {
    const auto& term = terms_[at];
    if (opens_part_ && term.verb != 0) last_acts_ = term.verb;
    if (opens_part_ && ((term.verb != 0 && !tells_) || term.is(forbidding, polite))) instructs_ = true;
    tells_ = tells_ || (opens_part_ && !instructs_ && term.is(subjects, determiners));
    // What follows "that" describes: "add a task that checks it without changing files".
    if (term.is(subjects) && !term.is(pronouns)) instructs_ = false;
    if (term.is(relatives) && (!term.is(determiners) || peek(at + 1).text.ends_with('s'))) instructs_ = false;
    if (term.shape == Shape::comma || term.shape == Shape::colon) {
      after_pause_ = true;
      part_start_ = at + 1;
    } else if (!is_link(term) && !term.is(openers, asking_openers) && term.shape != Shape::stray) {
      after_pause_ = false;
    }
    opens_part_ = is_link(term) || term.is(openers, asking_openers) || (term.shape == Shape::stray && after_pause_);
  }

  std::size_t add(Clause clause, Terms objects) {
    const auto size = add_objects(objects, clause);
    if (clause.acts != 0) found_.push_back(std::move(clause));
    return size;
  }

  [[nodiscard]] std::size_t past_fillers(std::size_t at) const {
    while (peek(at).is(fillers, addressee, forcing, replacing) || peek(at).shape == Shape::comma ||
           peek(at).text == "ever")
      ++at;
    return at;
  }

  // "Don't push, merge or deploy" goes on past its comma, and "don't push, open a pull request" does not.
  void take_verbs(std::size_t at, const Term& opener) {
    const auto near = terms_.subspan(at, std::min(terms_.size() - at, longest_object));
    const bool list = std::ranges::any_of(
        near, [](const Term& term) { return term.text == "or" || term.text == "или" || term.text == "nor"; });
    const bool gerunds = !opener.text.ends_with("not") && !opener.text.ends_with('t') && opener.text != "never";
    const auto before = terms_.subspan(part_start_, at - 1 - std::min(part_start_, at - 1));
    for (const auto end = at + near.size(); at < end;) {
      at = past_fillers(at);
      const auto& term = peek(at);
      const auto& verb = gerunds && !is_cyrillic(term.text) ? verb_in_any_form(term, lexicon_) : *term.word;
      const auto acts = term.is(touching) ? altering : is_cyrillic(term.text) ? term.verb : verb.requested;
      if (acts == 0 || at >= terms_.size()) return;
      Clause clause{.verb = &verb, .acts = acts};
      if (peek(at - 1).is(forcing)) clause.terms.push_back({&terms_[at - 1], Slot::content});
      // Russian may name the object first: "тесты не трогай".
      if (is_cyrillic(term.text) && before.size() < longest_object) add_objects(before, clause);
      at += 1 + add(std::move(clause), terms_.subspan(at + 1));
      const auto& joint = peek(at);
      if (joint.shape == Shape::comma ? !list : !joint.is(sequence) && !list) return;
      if (joint.is(sequence) && peek(at + 1).is(polite, replacing)) return;
      at += peek(at + 1).text == "or" ? 2 : 1;
    }
  }

  // "No pushing", "no commits, please", but not "no changes needed".
  void take_gerund(std::size_t at, const Term& opener) {
    const auto& term = peek(at);
    const auto& verb = verb_in_any_form(term, lexicon_);
    const auto& next = peek(at + 1);
    const bool plural = opener.text.starts_with("no") && term.text.ends_with('s') &&
                        (at + 1 == terms_.size() || is_link(next) || next.is(goal, for_now));
    if (at >= terms_.size() || (!term.text.ends_with("ing") && !plural)) return;
    add({.verb = &verb, .acts = term.is(touching) ? altering : verb.requested}, terms_.subspan(at + 1));
  }

  // "The tests must not be changed."
  void take_passive(std::size_t at) {
    const bool limits = terms_[at].is(untouched);
    const auto& verb = limits ? *terms_[at].word : lexicon_.look_up_inflected(peek(at + 1).text, "ed");
    const auto subject = terms_.subspan(part_start_, at - std::min(part_start_, at));
    if (!subject.empty())
      add({.verb = &verb,
           .acts = limits || peek(at + 1).text == "touched" ? altering : verb.requested,
           .excepts = true},
          subject);
  }

  // "Leave the tests alone" forbids changing them, and "keep the logs" only deleting them.
  void take_keeping(std::size_t at) {
    const auto objects = terms_.subspan(at + 1, std::min(terms_.size() - at - 1, longest_object));
    const bool untouched_too = terms_[at].is(touching) || any_is(objects, untouched);
    if (!untouched_too && terms_[at].verb != 0) return;
    add({.verb = terms_[at].word, .acts = untouched_too ? altering : act::destructive, .excepts = true}, objects);
  }

  Terms terms_;
  const Lexicon& lexicon_;
  std::vector<Clause>& found_;
  bool opens_part_ = true;
  bool after_pause_ = true;
  bool instructs_ = false;
  bool tells_ = false;  // the sentence has a subject
  std::size_t part_start_ = 0;
  Acts last_acts_ = 0;
};

// Calls `visit` with each verb of a Japanese sentence, its ending, and the terms since the last one.
void for_each_verb(Terms terms, const auto& visit) {
  std::size_t start = 0;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    const auto& ending = term_at(terms, at + 1);
    const bool verb = terms[at].verb != 0 || terms[at].is(touching, keeping);
    if (!terms[at].is(excepting) && !(verb && ending.is(verb_links, request_endings, forbidding_endings))) continue;
    Clause clause{.verb = terms[at].word, .acts = terms[at].is(touching) ? altering : terms[at].verb};
    for (const auto& term : terms.subspan(start, at - start)) {
      clause.for_now = clause.for_now || term.is(for_now);
      clause.pronoun = clause.pronoun || (term.is(pronouns) && !term.is(quantifiers));
      if (term.shape != Shape::stray) clause.terms.push_back({&term, Slot::object});
    }
    visit(std::move(clause), terms[at], ending, term_at(terms, at + 2));
    start = at + 1;
  }
}

}  // namespace

void find_prohibitions(const Sentence& sentence, const Lexicon& lexicon, std::vector<Clause>& found) {
  if (sentence.question && !sentence.verb_last && !sentence.terms[0].text.ends_with(" not")) return;
  if (!sentence.verb_last) return ProhibitionFinder(sentence, lexicon, found).run();
  if (any_is(sentence.terms, looking_only)) found.push_back({.verb = sentence.terms[0].word, .acts = act::changes});
  for_each_verb(sentence.terms, [&](Clause clause, const Term& verb, const Term& ending, const Term& after) {
    clause.excepts = verb.is(excepting, keeping);
    if (clause.excepts) clause.acts = verb.is(keeping) ? act::destructive : act::changes;
    // "な" also starts "ない" and "なら", and "ないで" starts "ないです".
    if (clause.excepts || (ending.is(forbidding_endings) && (after.text.empty() || after.shape != Shape::stray)))
      found.push_back(std::move(clause));
  });
}

void find_wishes(const Sentence& sentence, std::vector<Clause>& found) {
  const Terms terms = sentence.terms;
  if (sentence.verb_last) {
    return for_each_verb(terms, [&](Clause clause, const Term& verb, const Term& ending, const Term& after) {
      if (verb.verb != 0 && !ending.is(forbidding_endings) && !after.is(copulas)) found.push_back(std::move(clause));
    });
  }
  if (sentence.question && !any_is(terms, asking_openers) && terms[0].text != "can" && terms[0].text != "could") return;
  bool opens = true;
  bool open = false;
  for (const auto& term : terms) {
    if (term.is(forbidding, negations, excepting)) {
      open = false;
      if (term.is(forbidding) && !term.is(negations)) return;
    } else if (opens && term.verb != 0) {
      found.push_back({.verb = term.word, .acts = term.verb});
      open = true;
    } else if (open) {
      found.back().pronoun = found.back().pronoun || term.is(pronouns);
      found.back().terms.push_back({&term, Slot::object});
    }
    const bool negated = !open && &term != terms.data() &&
                         any_is(terms.first(std::min<std::size_t>(&term - terms.data(), 6)), forbidding);
    opens = (is_link(term) && (!negated || term.shape == Shape::comma || term.is(contrast))) ||
            term.is(openers, asking_openers, resuming, forcing) || term.text == "we";
  }
}

}  // namespace mcpgate::policy
