#include "policy/auto/words/word_lists.hpp"

#include <map>

#include "policy/auto/packs/pack.hpp"

namespace mcpgate::policy {

const WordSet& word_list_named(std::string_view name) {
  static const auto sections = packs::built_in("wording");
  static const auto lists = [] {
    std::map<std::string_view, WordSet> all;
    for (const auto& section : sections) {
      for (const auto& [key, words] : section.as_object()) {
        for (const auto& word : words.as_array()) all[key].add(word.as_string());
      }
    }
    return all;
  }();
  return lists.at(name);
}

}  // namespace mcpgate::policy
