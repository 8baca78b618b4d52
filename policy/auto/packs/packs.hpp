#pragma once

#include <boost/json/value.hpp>
#include <memory>
#include <string_view>
#include <vector>

namespace mcpgate::policy {

class Lexicon;
struct Lists;
namespace shell {
class Catalog;
}

// The packs of `gateway.auto.packs`. Immutable once the config is read.
struct Packs {
  std::vector<boost::json::value> files;
  // With the built-in ones. Null if no file has that section.
  std::shared_ptr<const Lists> lists;
  std::shared_ptr<const shell::Catalog> programs;
  std::shared_ptr<const Lexicon> lexicon;  // of `verbs` and `languages`

  // That section of each file that has it.
  [[nodiscard]] std::vector<boost::json::value> section(std::string_view name) const {
    std::vector<boost::json::value> sections;
    for (const auto& file : files) {
      if (const auto* found = file.as_object().if_contains(name)) sections.push_back(*found);
    }
    return sections;
  }
};

}  // namespace mcpgate::policy
