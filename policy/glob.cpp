#include "policy/glob.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "mcp/characters.hpp"

namespace mcpgate::policy {
namespace {

constexpr auto npos = std::string_view::npos;

enum class GlobAuthor : std::uint8_t { rule, call };

struct GlobPiece {
  enum class Kind : std::uint8_t { letter, one, set, run, deep_run, folders, open, comma, close };
  Kind kind = Kind::letter;
  std::string_view text;  // a letter's bytes, or what stands in a set's brackets
};
using PieceKind = GlobPiece::Kind;

class GlobReader {
 public:
  GlobReader(std::string_view glob, GlobAuthor author) : rest_(glob), of_rule_(author == GlobAuthor::rule) {}

  // Only a rule's glob can be wrong: in a call's, what is malformed stands for itself.
  std::expected<std::vector<GlobPiece>, std::string> read() && {
    std::vector<GlobPiece> pieces;
    while (!rest_.empty()) {
      if (of_rule_ && rest_ == "\\") return std::unexpected("it ends in a backslash that escapes nothing");
      if (of_rule_ && rest_.starts_with('[') && set_size() == 0)
        return std::unexpected(R"("[" is never closed; write \\[ for the character)");
      pieces.push_back(next());
    }
    pieces.insert(pieces.end(), open_, {PieceKind::close});
    return pieces;
  }

 private:
  GlobPiece take(PieceKind kind, std::size_t size) {
    const GlobPiece piece{kind, rest_.substr(0, size)};
    rest_.remove_prefix(piece.text.size());
    return piece;
  }

  [[nodiscard]] std::size_t set_size() const {
    const std::size_t first = rest_.starts_with("[!") || rest_.starts_with("[^") ? 2 : 1;
    const std::size_t close = rest_.find(']', first + 1);
    if (close == npos) return 0;
    // A shell's class may hold one such as [:alpha:].
    return of_rule_ ? close + 1 : std::min(rest_.find_first_not_of(']', close), rest_.size());
  }

  // Without a comma, as in ${HOME}, braces stand for themselves.
  [[nodiscard]] bool opens_choice() const {
    const std::size_t close = of_rule_ ? rest_.find_first_of("{}", 1) : rest_.rfind('}');
    return close != npos && rest_[close] == '}' && rest_.substr(0, close).contains(',');
  }

  GlobPiece next() {
    const char letter = rest_.front();
    if (!of_rule_ && std::string_view("@!+*?").contains(letter) && rest_.substr(1).starts_with('('))
      return take(PieceKind::run, std::min(rest_.find('/'), rest_.size()));
    if (rest_.starts_with("**/")) return take(PieceKind::folders, 3);
    if (letter == '*') return take(of_rule_ || rest_.starts_with("**") ? PieceKind::deep_run : PieceKind::run, 1);
    if (letter == '?') return take(PieceKind::one, 1);
    if (letter == '[' && set_size() > 0) return take(PieceKind::set, set_size());
    if (letter == '{' && opens_choice()) {
      ++open_;
      return take(PieceKind::open, 1);
    }
    if (open_ > 0 && (letter == ',' || letter == '}')) {
      open_ -= letter == '}' ? 1 : 0;
      return take(letter == ',' ? PieceKind::comma : PieceKind::close, 1);
    }
    if (of_rule_ && letter == '\\') rest_.remove_prefix(1);
    return take(PieceKind::letter, std::find_if(rest_.begin() + 1, rest_.end(), mcp::starts_character) - rest_.begin());
  }

  std::string_view rest_;
  bool of_rule_;
  std::size_t open_ = 0;
};

std::string quoted_for_re2(std::string_view text) { return RE2::QuoteMeta({text.data(), text.size()}); }

std::string set_expression(std::string_view set) {
  const bool negated = set[1] == '!' || set[1] == '^';
  std::string expression = negated ? "[^" : "[";
  for (const char letter : set.substr(0, set.size() - 1).substr(negated ? 2 : 1))
    expression += letter == '-' ? "-" : quoted_for_re2({&letter, 1});
  return expression + ']';
}

// A glob as the states of an automaton. The one past the last accepts.
struct GlobState {
  enum class Takes : std::uint8_t { nothing, letter, name_character, any_character };
  Takes takes = Takes::nothing;
  std::string_view letter;
  std::size_t next = 0;
  std::size_t other = npos;  // a second way on, from a state that takes nothing
};
using Takes = GlobState::Takes;

std::vector<GlobState> automaton_of(const std::vector<GlobPiece>& pieces, Takes single) {
  std::vector<GlobState> states;
  const auto add = [&](Takes takes, std::string_view letter = {}) {
    states.push_back({takes, letter, states.size() + 1});
    return states.size() - 1;
  };
  const auto add_run = [&](Takes takes) {
    const std::size_t loop = add(Takes::nothing);
    states[add(takes)].next = loop;
    states[loop].other = states.size();
  };
  struct Choice {
    std::size_t fork;
    std::vector<std::size_t> exits;
  };
  std::vector<Choice> choices;
  for (const auto& [kind, text] : pieces) {
    switch (kind) {
      case PieceKind::letter: add(Takes::letter, text); break;
      case PieceKind::one:
      case PieceKind::set: add(single); break;
      case PieceKind::run: add_run(Takes::name_character); break;
      case PieceKind::deep_run: add_run(Takes::any_character); break;
      case PieceKind::folders: {
        const std::size_t fork = add(Takes::nothing);
        add_run(Takes::any_character);
        add(Takes::letter, "/");
        states[fork].other = states.size();
        break;
      }
      case PieceKind::open: choices.push_back({add(Takes::nothing)}); break;
      case PieceKind::comma:
        choices.back().exits.push_back(add(Takes::nothing));
        states[choices.back().fork].other = states.size();
        choices.back().fork = add(Takes::nothing);
        break;
      case PieceKind::close:
        for (const std::size_t exit : choices.back().exits) states[exit].next = states.size();
        choices.pop_back();
    }
  }
  return states;
}

// Walks two automata side by side.
class OverlapSearch {
 public:
  OverlapSearch(const std::vector<GlobState>& rule, const std::vector<GlobState>& call, Dots dots)
      : rule_(rule), call_(call), dots_(dots), seen_(2 * (rule.size() + 1) * (call.size() + 1)) {}

  bool run(mcp::WorkBudget& budget) {
    visit({0, 0, true});
    while (!pending_.empty()) {
      const Position at = pending_.back();
      pending_.pop_back();
      if (!budget.charge(2) || (at.rule == rule_.size() && at.call == call_.size())) return true;
      go_on_from(at);
    }
    return false;
  }

 private:
  struct Position {
    std::size_t rule;
    std::size_t call;
    bool starts_name;
  };

  void visit(Position at) {
    if (at.rule == npos || at.call == npos) return;
    auto seen = seen_[(2 * ((at.rule * (call_.size() + 1)) + at.call)) + (at.starts_name ? 1 : 0)];
    if (!seen) pending_.push_back(at);
    seen = true;
  }

  // Letters outside ASCII may be one another's capitals if they have two bytes.
  static bool may_be_same(std::string_view one, std::string_view other) {
    if (one.size() != other.size()) return false;
    return one.size() == 1 ? mcp::lower(one[0]) == mcp::lower(other[0]) : one.size() == 2 || one == other;
  }

  void go_on_from(Position at) {
    if (at.rule < rule_.size() && rule_[at.rule].takes == Takes::nothing) {
      for (const std::size_t way : {rule_[at.rule].next, rule_[at.rule].other}) visit({way, at.call, at.starts_name});
    } else if (at.call < call_.size() && call_[at.call].takes == Takes::nothing) {
      for (const std::size_t way : {call_[at.call].next, call_[at.call].other}) visit({at.rule, way, at.starts_name});
    } else if (at.rule < rule_.size() && at.call < call_.size()) {
      take_character(rule_[at.rule], call_[at.call], at.starts_name);
    }
  }

  void take_character(const GlobState& rule, const GlobState& call, bool starts_name) {
    if (call.takes == Takes::letter) {
      if (rule.takes != Takes::letter || may_be_same(rule.letter, call.letter))
        visit({rule.next, call.next, call.letter == "/"});
      return;
    }
    const bool may_be_slash = call.takes == Takes::any_character && (rule.takes != Takes::letter || rule.letter == "/");
    if (may_be_slash) visit({rule.next, call.next, true});
    const bool hidden = rule.letter == "." && starts_name && dots_ == Dots::skipped;
    if (rule.letter != "/" && !hidden) visit({rule.next, call.next, false});
  }

  const std::vector<GlobState>& rule_;
  const std::vector<GlobState>& call_;
  Dots dots_;
  std::vector<bool> seen_;
  std::vector<Position> pending_;
};

}  // namespace

std::expected<std::string, std::string> glob_expression(std::string_view glob) {
  const auto pieces = GlobReader(glob, GlobAuthor::rule).read();
  if (!pieces) return std::unexpected(pieces.error());
  std::string expression = "(?s)";
  for (const auto& [kind, text] : *pieces) {
    switch (kind) {
      case PieceKind::letter: expression += quoted_for_re2(text); break;
      case PieceKind::one: expression += '.'; break;
      case PieceKind::set: expression += set_expression(text); break;
      case PieceKind::run:
      case PieceKind::deep_run: expression += ".*"; break;
      case PieceKind::folders: expression += "(?:.*/)?"; break;
      case PieceKind::open: expression += "(?:"; break;
      case PieceKind::comma: expression += '|'; break;
      case PieceKind::close: expression += ')';
    }
  }
  return expression;
}

std::string escape_glob(std::string_view text) {
  std::string glob;
  for (const char letter : text) {
    if (std::string_view("*?[{},\\").contains(letter)) glob += '\\';
    glob += letter;
  }
  return glob;
}

bool globs_overlap(std::string_view of_rule, std::string_view of_call, Dots dots, mcp::WorkBudget& budget) {
  const auto sizes = static_cast<std::int64_t>(of_rule.size() + of_call.size());
  if (!budget.charge((2 * sizes) + (sizes * sizes / 256))) return true;
  const auto rule = GlobReader(of_rule, GlobAuthor::rule).read();
  const auto call = GlobReader(of_call, GlobAuthor::call).read();
  if (!rule || !call) return true;
  return OverlapSearch(automaton_of(*rule, Takes::any_character), automaton_of(*call, Takes::name_character), dots)
      .run(budget);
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
