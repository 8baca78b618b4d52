#pragma once

#include <expected>
#include <span>
#include <string>
#include <vector>

#include "proxy/hosts/edit.hpp"

namespace mcpgate::hosts {

// A TOML text as JSON, and where each of its headers and assignments stands.
class TomlOutline {
 public:
  // The error reads "LINE:COLUMN: cause".
  static std::expected<TomlOutline, std::string> parse(std::string_view text);

  // Dates and floats become strings.
  [[nodiscard]] const json::Document& as_json() const { return json_; }
  // `text` is the one that was parsed, and `edited` its JSON with the edits made. Paths hold only keys.
  [[nodiscard]] Splices splices(std::string_view text, std::span<const Edit> edits, json::Value edited) const;

  struct Statement {
    Path path;
    std::size_t section = 0;  // how much of the path its header gives
    std::size_t line = 0;     // where its first line begins
    std::size_t value = 0;    // where its value begins; for a header, its bracket
    std::size_t end = 0;
    bool is_header = false;
  };

 private:
  json::Document json_;
  std::vector<Statement> statements_;  // by path
};

}  // namespace mcpgate::hosts
