#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <string_view>

#include "policy/auto/path_text.hpp"

namespace mcpgate::policy {

// Views of words, for lists that are long or often consulted.
class WordSet {
 public:
  // The space-separated words of a literal.
  explicit WordSet(std::string_view list = {}) {
    for (const auto word : text::split(list)) add(word);
  }
  void add(std::string_view word) { words_.insert(word); }
  [[nodiscard]] bool has(std::string_view word) const { return words_.contains(word); }
  [[nodiscard]] const auto& all() const { return words_; }

 private:
  boost::unordered_flat_set<std::string_view, std::hash<std::string_view>> words_;
};

}  // namespace mcpgate::policy
