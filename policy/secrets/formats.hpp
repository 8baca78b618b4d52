#pragma once

#include <span>
#include <string_view>

#include "policy/secrets/characters.hpp"

// Credentials that can be told by their own shape. Each matcher looks at one place in the text, and gives up
// within a bounded distance or at the next place where it could be tried, which keeps a scan linear.
namespace mcpgate::policy::secrets {

struct TokenFormat {
  // How much more it takes to rule out chance, which is more for a prefix that words also have.
  enum class Proof : std::uint8_t { none, starts_word, whole_word, random };

  std::string_view kind;
  std::string_view prefix;
  const Alphabet* alphabet;
  std::size_t min_size;  // after the prefix
  Proof proof = Proof::none;
};

std::span<const TokenFormat> token_formats();
Span match_token(const TokenFormat& format, std::string_view text, std::size_t at);

Span match_jwt(std::string_view text, std::size_t at);
Span match_private_key(std::string_view text, std::size_t at);
Span match_bearer(std::string_view text, std::size_t at);
Span match_basic(std::string_view text, std::size_t at);
Span match_url_password(std::string_view text, std::size_t at);
// What makes a presigned URL work.
Span match_signature(std::string_view text, std::size_t at);
Span match_telegram(std::string_view text, std::size_t at);

}  // namespace mcpgate::policy::secrets
