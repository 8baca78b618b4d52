#include "mcp/base64.hpp"

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>

namespace mcpgate::mcp {

namespace base64 = boost::beast::detail::base64;

std::string to_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  bytes.resize(base64::decode(bytes.data(), text.data(), text.size()).first);
  if (to_base64(bytes) != text) return {};
  return bytes;
}

std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::optional<std::string> from_base64url(std::string_view text) {
  std::string standard(text);
  std::ranges::replace(standard, '-', '+');
  std::ranges::replace(standard, '_', '/');
  standard.append((4 - standard.size() % 4) % 4, '=');
  return from_base64(standard);
}

int base64_digit(char letter) {
  if (letter == '-' || letter == '_') return letter == '-' ? 62 : 63;
  return base64::get_inverse()[static_cast<unsigned char>(letter)];
}

}  // namespace mcpgate::mcp
