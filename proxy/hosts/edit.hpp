#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mcp/json/document.hpp"

// Changes to a file that a person wrote. Tree libraries would write the whole file anew, without its comments.
namespace mcpgate::hosts {

// Keys, and in a list the index.
using Path = std::vector<std::string>;
inline constexpr std::string_view end_of_list = "-";

Path operator/(Path path, std::string_view key);
// By keys only.
json::Value value_at(json::Value root, const Path& path);

// Sets a value whose parent exists, or removes it if `json` is empty.
struct Edit {
  Path path;
  std::string json;
  bool verbatim = false;  // it has a layout and comments of its own
};

// Replaces `size` bytes.
struct Splice {
  std::size_t at = 0;
  std::size_t size = 0;
  std::string text;
};
using Splices = std::vector<Splice>;

// By their place; at one place, insertions first and in the order given.
Splices in_order(Splices splices);
// In order. The comments inside a value that is replaced or removed stay, before its place.
Splices json_splices(const json::Document& document, std::span<const Edit> edits);
std::string spliced(std::string_view text, const Splices& splices);

// The edits that add what `root` lacks of `addition`. Lists are appended to, and other values that exist stay.
std::vector<Edit> edits_to_merge(json::Value root, json::Value addition, const Path& at = {});

inline std::string_view line_end_of(std::string_view text) { return text.contains("\r\n") ? "\r\n" : "\n"; }

}  // namespace mcpgate::hosts
