#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/words/lexicon.hpp"

namespace mcpgate::policy {

// What a name or a description says is done, and to what.
struct Deed {
  Acts acts = 0;  // none: it does not say
  std::string verb;
  std::vector<std::string> nouns;
  std::string head;   // the noun that the verb acts on
  bool firm = false;  // by a word that can only be a verb
  // How a description begins, if not with a known verb.
  enum class Opening : std::uint8_t { none, unknown_verb, noun, unclear };
  Opening opening = Opening::none;

  [[nodiscard]] bool reads() const { return acts != 0 && (acts & act::changes) == 0; }
  [[nodiscard]] bool changes() const { return (acts & act::changes) != 0; }
  [[nodiscard]] Effects effects() const;
  // The verb and then the nouns: a finding's `action`.
  [[nodiscard]] std::string phrase() const;
};

// The verb that a description leads with, or a change that it admits to further on. It has no nouns.
Deed deed_of_description(std::string_view description);

// `described` settles only the words that could be a noun as well as a verb.
Deed deed_of_name(std::string_view name, const Deed& described = {});

// The same deed, but for the verbs in its name that only an operator's pack knows.
Deed with_added_verbs(Deed deed, std::string_view name, const Lexicon& lexicon);

}  // namespace mcpgate::policy
