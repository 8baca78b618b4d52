#pragma once

#include <boost/json/value.hpp>
#include <span>
#include <string_view>
#include <vector>

// The packs that are part of the program: the files of policy/auto/packs/SECTION/.
namespace mcpgate::policy::packs {

struct EmbeddedFile {
  std::string_view section;
  std::string_view name;
  std::string_view text;
};

std::span<const EmbeddedFile> embedded_files();

// That section of each of its files, in the order of their names. It parses them, so call it once, on first use.
std::vector<boost::json::value> built_in(std::string_view section);

// The strings of the array at `key`, if the object has one.
std::vector<std::string_view> words_at(const boost::json::value& object, std::string_view key);

}  // namespace mcpgate::policy::packs
