#pragma once

#include <string>

#include "mcp/json/document.hpp"

namespace mcpgate::policy {

// The text blocks of a `user.message` as the one message that `auto` or a model reads.
inline std::string words_of_message(json::Value content) {
  std::string words;
  for (const json::Value block : content.elements()) {
    if (block["type"].string() == "text") words.append(words.empty() ? "" : "\n").append(block["text"].string());
  }
  return words;
}

}  // namespace mcpgate::policy
