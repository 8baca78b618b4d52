#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mcpgate::upstream {

// What the outermost members of a message that cannot be parsed give away.
struct Skimmed {
  std::optional<std::int64_t> id;
  std::string quoted_id;  // an id that is a string of plain ASCII, as JSON
  bool has_method = false;
  bool has_outcome = false;  // "result" or "error"
  bool has_version = false;
};

// Reads the message's two ends; either may be cut anywhere, or empty.
Skimmed skim(std::string_view head, std::string_view tail);
// For a message that is there whole.
Skimmed skim(std::string_view text);

// Follows lines of output that are no messages, for a reply that stands after other text or spans several of them.
class ScatteredMessage {
 public:
  // What the lines since the last beginning of a message give away.
  Skimmed add(std::string_view line);

 private:
  std::string head_;
  std::string tail_;
};

}  // namespace mcpgate::upstream
