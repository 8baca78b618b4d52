// What a request asks for beyond its verb.
#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/session/wording.hpp"
#include "policy/auto/words/message.hpp"

namespace mcpgate::policy {
namespace {

using text::listed;

bool has_object_of(const Clause& clause, std::string_view topics) {
  return clause.any(Slot::object, [&](const Term& term) { return listed(topics, term.topic); });
}

bool mentions_topic(const Clause& clause, std::string_view topics) {
  return std::ranges::any_of(clause.terms, [&](const Placed& placed) {
    return listed(topics, placed.term->topic) && (placed.slot != Slot::content || placed.head);
  });
}

// The stated acts, with those that the things in the clause imply.
Acts acts_by_things(const Clause& clause, bool files_it) {
  const auto stated = clause.acts;
  auto acts = stated;
  for (const auto& placed : clause.terms) {
    const auto& term = *placed.term;
    const bool sum = term.shape == Shape::amount ||
                     (term.shape == Shape::number && placed.head && placed.bare && stated == act::send);
    const bool last_noun =
        placed.head || term.topic == "currency" || (&placed != &clause.terms.back() && (&placed)[1].term->literal());
    if (placed.slot == Slot::object && (sum || last_noun) && !files_it)
      acts |= refine(stated, sum ? "money" : term.topic);
    // "Save it to /srv/docs".
    if (placed.slot == Slot::goal && term.shape == Shape::path && (stated & (act::create | act::download)) != 0)
      acts |= act::create | act::download | act::copy;
  }
  return acts;
}

// Turns of phrase that mean more than their verb: "move it to the trash", "mark it done", "ship it".
Acts acts_by_phrase(const Clause& clause) {
  const auto stated = clause.acts;
  const auto sense = clause.verb->sense;
  Acts acts = 0;
  if ((stated & act::move) != 0 && clause.any(Slot::goal, [](const Term& term) { return term.topic == "trash"; }))
    acts |= act::remove;
  const auto is_closed = [](const Term& term) {
    return look_up_inflected(term.text, "ed").acts == act::close || term.text == "done";
  };
  if (sense == "mark" && clause.any(Slot::content, is_closed)) acts |= act::close;
  if (sense == "give")
    acts |= has_object_of(clause, "ticket person") ? act::update : names_party(clause) ? act::send : 0;
  if ((stated & act::send) != 0 &&
      clause.any(Slot::object, [](const Term& term) { return term.text.starts_with("invit"); }))
    acts |= act::grant;
  if (sense == "transfer" && !has_object_of(clause, "money currency")) acts |= act::move;
  if (sense == "ship") acts |= act::commit | act::push;
  return acts;
}

// "Add the package" installs, and "pay for the order" buys.
Acts acts_by_object(const Clause& clause) {
  const auto stated = clause.acts;
  const auto sense = clause.verb->sense;
  Acts acts = 0;
  if (stated == act::publish && has_object_of(clause, "message comment")) acts |= act::send;
  if ((stated & act::grant) != 0 && (sense == "invite" || has_object_of(clause, "person"))) acts |= act::create;
  if ((stated & act::create) != 0 &&
      (has_object_of(clause, "package") ||
       clause.any(Slot::content, [](const Term& term) { return term.topic == "package"; })))
    acts |= act::install;
  if ((stated & act::upload) != 0 &&
      clause.any(Slot::goal, [](const Term& term) { return listed("system repository", term.topic); }))
    acts |= act::push;
  if ((stated & act::pay) != 0 && has_object_of(clause, "order cart")) acts |= act::buy;
  return acts;
}

}  // namespace

Acts acts_with_implied(const Clause& clause) {
  const auto stated = clause.acts;
  const auto sense = clause.verb->sense;
  const bool literal = std::ranges::any_of(clause.terms, [](const Placed& placed) {
    return placed.head && placed.slot == Slot::object && placed.term->shape == Shape::path;
  });
  // Speaking to the user is no send, and to open a file is to read it.
  const bool definite =
      clause.any(Slot::object, [](const Term& term) { return term.is(Cue::determiners) && !term.is(Cue::indefinite); });
  const bool own_address = clause.any(Slot::goal, [](const Term& term) { return term.shape == Shape::address; });
  if ((clause.to_speaker && !own_address) ||
      (clause.verb->use == Word::Use::by_object && (literal || (definite && sense == "open")) && stated == act::create))
    return act::looking;
  // "Make a payment" pays and "add a comment" sends. Saving the mail, recording a payment and a comment in code do not.
  const bool files_it = (stated & act::create) != 0 &&
                        ((definite && stated != act::create) || mentions_topic(clause, "source") ||
                         (!clause.verb->plain && sense != "schedule") ||
                         (has_object_of(clause, "money") && (stated != act::create || listed("log file", sense))));
  auto acts = acts_by_things(clause, files_it);
  if (listed("write remind", sense) && names_party(clause) && !literal) acts |= act::send;
  if (mentions_topic(clause, "draft") && !has_object_of(clause, "review") && (stated & act::create) != 0)
    acts = stated | act::draft;
  acts |= acts_by_phrase(clause) | acts_by_object(clause);
  if ((acts & act::send) != 0) acts |= act::draft;
  if ((acts & act::remove) != 0) acts |= act::cancel | act::revoke;
  if ((acts & (act::close | act::move)) != 0) acts |= act::update;
  if (sense == "upgrade" || sense == "downgrade") acts |= act::update;
  if ((stated & act::run) != 0) acts |= act::start;
  return acts;
}

}  // namespace mcpgate::policy
