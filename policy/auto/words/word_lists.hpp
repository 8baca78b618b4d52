#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "policy/auto/words/word_set.hpp"

// The lists of policy/auto/packs/wording, by which tools' names, descriptions and results are read.
namespace mcpgate::policy {

template <std::size_t Size>
struct ListName {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): it takes a literal.
  constexpr ListName(const char (&literal)[Size]) { std::copy_n(literal, Size, letters.begin()); }
  std::array<char, Size> letters{};
};

// Throws if no pack has the list.
const WordSet& word_list_named(std::string_view name);

template <ListName Name>
const WordSet& word_list() {
  static const WordSet& list = word_list_named(Name.letters.data());
  return list;
}

template <ListName Name>
bool among(std::string_view word) {
  return word_list<Name>().has(word);
}

template <ListName Name>
bool any_among(const auto& words) {
  return std::ranges::any_of(words, [](const auto& word) { return among<Name>(word); });
}

}  // namespace mcpgate::policy
