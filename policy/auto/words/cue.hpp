#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace mcpgate::policy {

// The parts that a word can play in a sentence: each is a key under "words" in a language pack, and
// docs/schemas/pack.schema.json explains it. The list is written once, for the enum and for the names.
// clang-format off
#define MCPGATE_CUES(X) \
  X(fillers) X(polite) X(assent) X(proceeding) X(headings) X(asking_openers) X(openers) X(resuming) X(wanting) \
  X(sequence) X(replacing) X(contrast) X(determiners) X(indefinite) X(quantifiers) X(pronouns) X(speaker) X(goal) \
  X(purpose) X(source) X(inside) X(place) X(company) X(guise) X(about) X(referring) X(naming) X(saying) X(reasons) \
  X(relatives) X(ranks) X(qualities) X(copulas) X(subjects) X(stated_subjects) X(addressee) X(auxiliaries) \
  X(locating) X(conditions) X(frames) X(pointers) X(times) X(past_times) X(negations) X(harmless_negations) \
  X(questions) X(forbidding) X(forbidding_gerunds) X(forbidding_passives) X(for_now) X(excepting) X(keeping) \
  X(untouched) X(touching) X(looking_only) X(obeying) X(chores) X(numbered) X(labels) X(abbreviations) X(forcing) \
  X(everything) X(as_admin) X(making_public) X(object_marks) X(verb_links) X(requesting) X(request_endings) \
  X(forbidding_endings) X(guards) X(greetings)
// clang-format on

#define MCPGATE_CUE_VALUE(name) name,
#define MCPGATE_CUE_NAME(name) #name,
enum class Cue : std::uint8_t { MCPGATE_CUES(MCPGATE_CUE_VALUE) };
inline constexpr auto cue_names = std::to_array<std::string_view>({MCPGATE_CUES(MCPGATE_CUE_NAME)});
#undef MCPGATE_CUE_NAME
#undef MCPGATE_CUE_VALUE
#undef MCPGATE_CUES

}  // namespace mcpgate::policy
