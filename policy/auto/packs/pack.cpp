#include "policy/auto/packs/pack.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

namespace mcpgate::policy::packs {

std::vector<boost::json::value> built_in(std::string_view section) {
  std::vector<boost::json::value> sections;
  const auto storage = boost::json::make_shared_resource<boost::json::monotonic_resource>();
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.section == section) sections.push_back(std::move(boost::json::parse(file.text, storage).at(section)));
  }
  return sections;
}

std::vector<std::string_view> words_at(const boost::json::value& object, std::string_view key) {
  std::vector<std::string_view> words;
  if (const auto* list = object.as_object().if_contains(key)) {
    words.reserve(list->as_array().size());
    for (const auto& word : list->as_array()) words.emplace_back(word.as_string());
  }
  return words;
}

}  // namespace mcpgate::policy::packs
