#include "policy/glob.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace mcpgate::policy {
namespace {

constexpr auto npos = std::string_view::npos;

std::string quoted_for_re2(std::string_view text) { return RE2::QuoteMeta({text.data(), text.size()}); }

// `glob` starts at the bracket, and is left after the closing one.
std::expected<std::string, std::string> take_class(std::string_view& glob) {
  const bool negated = glob.starts_with("[!") || glob.starts_with("[^");
  const std::size_t first = negated ? 2 : 1;
  const std::size_t close = glob.find(']', first + 1);
  if (close == std::string_view::npos) return std::unexpected(R"("[" is never closed; write \\[ for the character)");
  std::string expression = negated ? "[^" : "[";
  for (const char letter : glob.substr(first, close - first)) {
    expression += letter == '-' ? "-" : quoted_for_re2({&letter, 1});
  }
  glob.remove_prefix(close + 1);
  return expression + ']';
}

// `glob` starts at the brace. Without a comma, as in ${HOME}, braces stand for themselves.
bool opens_choice(std::string_view glob) {
  const std::size_t close = glob.find_first_of("{}", 1);
  return close != std::string_view::npos && glob[close] == '}' && glob.substr(0, close).contains(',');
}

}  // namespace

std::expected<std::string, std::string> glob_expression(std::string_view glob) {
  std::string expression = "(?s)";
  bool in_choice = false;
  while (!glob.empty()) {
    const char letter = glob.front();
    std::size_t size = 1;
    if (letter == '[') {
      const auto set = take_class(glob);
      if (!set) return set;
      expression += *set;
      size = 0;
    } else if (glob.starts_with("**/")) {
      expression += "(?:.*/)?";
      size = 3;
    } else if (letter == '*') {
      expression += ".*";
    } else if (letter == '?') {
      expression += '.';
    } else if (letter == '{' && opens_choice(glob)) {
      expression += "(?:";
      in_choice = true;
    } else if (in_choice && (letter == ',' || letter == '}')) {
      in_choice = letter == ',';
      expression += in_choice ? '|' : ')';
    } else if (glob == "\\") {
      return std::unexpected("it ends in a backslash that escapes nothing");
    } else {
      size = letter == '\\' ? 2 : 1;
      expression += quoted_for_re2(glob.substr(size - 1, 1));
    }
    glob.remove_prefix(size);
  }
  return expression;
}

namespace text {

bool has_glob(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c == '*' || c == '?' || c == '['; });
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  std::size_t p = 0;
  std::size_t t = 0;
  std::size_t star = npos;
  std::size_t resume = 0;
  while (t < text.size()) {
    const char c = p < pattern.size() ? pattern[p] : '\0';
    const auto close = c == '[' ? pattern.find(']', p + 2) : npos;
    if (c == '*') {
      star = ++p;
      resume = t;
    } else if (p < pattern.size() && (close != npos || c == '?' || c == text[t])) {
      p = close != npos ? pattern.find_first_not_of(']', close) : p + 1;
      p = std::min(p, pattern.size());
      ++t;
    } else if (star != npos) {
      p = star;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == npos;
}

bool any_glob_matches(std::string_view list, std::string_view text) {
  for (std::size_t start = 0; start < list.size();) {
    const auto end = std::min(list.find(' ', start), list.size());
    if (glob_matches(list.substr(start, end - start), text)) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace text
}  // namespace mcpgate::policy
