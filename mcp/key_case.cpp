#include "mcp/key_case.hpp"

#include "mcp/characters.hpp"

namespace mcpgate::mcp {

std::string fold_case(std::string_view key) {
  constexpr std::string_view kelvin_sign = "\u212A";
  constexpr std::string_view long_s = "\u017F";
  std::string folded;
  while (!key.empty()) {
    std::size_t size = 1;
    char letter = lower(key.front());
    if (key.starts_with(kelvin_sign)) {
      letter = 'k';
      size = kelvin_sign.size();
    } else if (key.starts_with(long_s)) {
      letter = 's';
      size = long_s.size();
    }
    folded += letter;
    key.remove_prefix(size);
  }
  return folded;
}

}  // namespace mcpgate::mcp
