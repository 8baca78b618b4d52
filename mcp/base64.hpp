#pragma once

#include <optional>
#include <string>
#include <string_view>

// Decoding takes only the one right spelling, since readers differ in what else they forgive.
namespace mcpgate::mcp {

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// With `-` and `_`, and without padding.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

// The value of a digit of either alphabet, or -1. For finding encoded text amid other text.
int base64_digit(char letter);

}  // namespace mcpgate::mcp
