#pragma once

#include "policy/auto/words/clause.hpp"

namespace mcpgate::policy {

// The name or description of a thing, in English or Russian.
struct NounPhrase {
  Terms terms;  // empty: none starts there
  bool determined = false;
  bool definite = false;
  bool pronoun = false;
  bool speaker = false;
  bool time = false;  // it only gives a date or an hour

  [[nodiscard]] const Term& head() const { return terms.back(); }
  void add_to(Clause& clause, Slot slot, bool taken = false) const;
};

// Whether any word may follow the noun as its name.
bool is_nameable(const Term& noun);

// The longest phrase that `terms` starts with. Words that no pack knows are taken only where they can hardly be
// anything but part of a name: a few of them, before any literal. `loose` lifts that, for what a message is about.
NounPhrase read_noun_phrase(Terms terms, bool loose = false);

}  // namespace mcpgate::policy
