#include "mcp/regex_cost.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

namespace mcpgate::mcp {
namespace {

constexpr std::int64_t most_counted_places = 1'000'000;

struct Repeat {
  std::int64_t copies = 1;
  bool varies = false;
};

// `source` starts after a brace. If a count such as `3,40}` follows, it is taken.
std::optional<Repeat> take_count(std::string_view& source) {
  const std::size_t close = source.find_first_not_of("0123456789,");
  if (close == 0 || close == std::string_view::npos || source[close] != '}') return {};
  const std::string_view count = source.substr(0, source[close - 1] == ',' ? close - 1 : close);
  const std::string_view last = count.substr(count.find(',') + 1);
  std::int64_t copies = most_counted_places;
  std::from_chars(last.data(), last.data() + last.size(), copies);
  const bool varies = source.substr(0, close).contains(',');
  source.remove_prefix(close + 1);
  return Repeat{std::clamp<std::int64_t>(copies, 1, most_counted_places), varies};
}

// `source` starts after a bracket, and is left after the one that closes the class.
void skip_class(std::string_view& source) {
  std::size_t at = 0;
  while (at < source.size() && source[at] != ']') at += source[at] == '\\' ? 2 : 1;
  source.remove_prefix(std::min(at + 1, source.size()));
}

// `source` starts after a backslash. Whether the escape that is taken stands for a class.
bool take_escape(std::string_view& source) {
  if (source.empty()) return false;
  const char letter = source.front();
  const bool braced = std::string_view("pPxu").contains(letter) && source.substr(1).starts_with('{');
  source.remove_prefix(braced ? std::min(source.find('}'), source.size() - 1) + 1 : 1);
  return std::string_view("dDsSwWpPC").contains(letter);
}

}  // namespace

RegexCost::RegexCost(std::string_view source) {
  struct Group {
    std::int64_t places = 0;
    bool has_choice = false;
  };
  std::vector<Group> open(1);
  std::int64_t last = 0;  // the places of the item that a count would repeat
  // While each place has one distance from the start of the text, only one is in play at a time.
  bool drifts = !source.starts_with('^');
  for (char previous = 0; !source.empty();) {
    const char letter = source.front();
    source.remove_prefix(1);
    bool varies = letter == '*' || letter == '+' || (letter == '?' && previous != '(');
    std::int64_t added = letter == '.' || letter == '[' || (letter == '\\' && take_escape(source)) ? 1 : 0;
    std::int64_t inner = 0;
    if (letter == '[') {
      skip_class(source);
    } else if (letter == '(') {
      open.emplace_back();
    } else if (letter == '|') {
      open.back().has_choice = true;
      varies = open.size() == 1;
    } else if (letter == ')' && open.size() > 1) {
      inner = open.back().places;
      added = inner == 0 && open.back().has_choice ? 1 : 0;
      open.pop_back();
    } else if (const auto repeat = letter == '{' ? take_count(source) : std::nullopt) {
      added = last * (repeat->copies - 1);
      varies = repeat->varies;
    }
    last = std::min(inner + added, most_counted_places);
    open.back().places = std::min(open.back().places + last, most_counted_places);
    if (drifts) places_ = std::min(places_ + added, most_counted_places);
    drifts = drifts || varies;
    previous = letter;
  }
}

}  // namespace mcpgate::mcp
