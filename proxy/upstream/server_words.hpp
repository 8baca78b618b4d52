#pragma once

#include <string>
#include <string_view>

namespace mcpgate::upstream {

// What the body of an HTTP reply that is no MCP message says to a person: the message of a JSON error, the text of
// an HTML page, or else the body itself. It is neither masked nor cut.
std::string words_in(std::string_view body);

// The text without its long words that hold a digit. A server that refuses a token may quote a part of it, which
// masking would not know. Addresses stay, without their query.
std::string without_token_like_words(std::string_view text);

}  // namespace mcpgate::upstream
