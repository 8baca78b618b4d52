#pragma once

#include <optional>
#include <string_view>

#include "proxy/oauth/document.hpp"

namespace mcpgate::auth {

// A signed token that has been taken apart, and not yet believed.
struct Jwt {
  static constexpr std::size_t largest = std::size_t{32} << 10U;

  std::string_view text;
  oauth::Document header;
  oauth::Document claims;

  // Nothing unless it has three parts, of which the first two are objects without duplicate keys.
  static std::optional<Jwt> parse(std::string_view text);
};

}  // namespace mcpgate::auth
