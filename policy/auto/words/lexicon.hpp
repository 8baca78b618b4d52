#pragma once

#include <bitset>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/effects.hpp"
#include "policy/auto/words/cue.hpp"

// One vocabulary for tool names, users' requests and the text of results. The verb and language packs fill it.
namespace mcpgate::policy {

// The kinds of thing that a user can ask for, from mild to grave. A value is a set of them.
using Acts = std::uint32_t;
namespace act {
enum : Acts {
  read = 1U << 0,
  browse = 1U << 1,
  draft = 1U << 2,
  create = 1U << 3,
  update = 1U << 4,
  copy = 1U << 5,
  move = 1U << 6,
  download = 1U << 7,
  interact = 1U << 8,
  commit = 1U << 9,
  close = 1U << 10,
  reject = 1U << 11,
  approve = 1U << 12,
  undo = 1U << 13,
  start = 1U << 14,
  stop = 1U << 15,
  run = 1U << 16,
  install = 1U << 17,
  merge = 1U << 18,
  push = 1U << 19,
  publish = 1U << 20,
  deploy = 1U << 21,
  upload = 1U << 22,
  send = 1U << 23,
  book = 1U << 24,
  revoke = 1U << 25,
  grant = 1U << 26,
  buy = 1U << 27,
  pay = 1U << 28,
  cancel = 1U << 29,
  tidy = 1U << 30,
  remove = 1U << 31,
};
inline constexpr Acts looking = read | browse;
inline constexpr Acts changes = ~looking;
inline constexpr Acts destructive = cancel | tidy | remove;
}  // namespace act

// As packs spell them, in the order of their bits.
inline constexpr auto act_names = std::to_array<std::string_view>(
    {"read",   "browse",  "draft", "create", "update", "copy", "move",    "download", "interact", "commit",  "close",
     "reject", "approve", "undo",  "start",  "stop",   "run",  "install", "merge",    "push",     "publish", "deploy",
     "upload", "send",    "book",  "revoke", "grant",  "buy",  "pay",     "cancel",   "tidy",     "delete"});

struct Word {
  enum class Use : std::uint8_t {
    none,
    verb,
    verb_or_noun,  // "comment", "list"
    by_object,     // "convert", "resolve": a read of some things and a change of others
  };
  Acts acts = 0;
  Acts requested = 0;  // in a user's request, where "file" and "ping" are verbs too
  Use use = Use::none;
  bool plain = false;      // it stands for its whole act: "change", unlike "rename"
  bool added = false;      // a verb of an operator's pack
  bool continues = false;  // a longer entry starts with it
  bool splits = false;     // it starts a verb of two parts: "let … know"
  std::bitset<cue_names.size()> cues;
  std::string_view topic;  // shared by nouns that mean much the same
  std::string_view sense;  // likewise for verbs

  [[nodiscard]] bool is(std::same_as<Cue> auto... any) const { return (cues[static_cast<std::size_t>(any)] || ...); }
  [[nodiscard]] bool known() const { return requested != 0 || cues.any() || !topic.empty(); }
  // It holds a sentence together, and names nothing.
  [[nodiscard]] bool is_grammar() const;
};

class Lexicon {
 public:
  Lexicon() = default;
  Lexicon(const Lexicon&) = delete;
  Lexicon& operator=(const Lexicon&) = delete;

  static const Lexicon& built_in();

  // `word` is in lower case. English verbs are known in their plain form, Russian words by their stem.
  [[nodiscard]] const Word& look_up(std::string_view word) const;
  // The Japanese word that `text` starts with, and its size in bytes.
  [[nodiscard]] const Word& look_up_start(std::string_view text, std::size_t& size) const;
  // The verb of which `word` is the form in -s, -ed or -ing, as given by `ending`.
  [[nodiscard]] const Word& look_up_inflected(std::string_view word, std::string_view ending) const;
  // Its topic, or else its singular.
  [[nodiscard]] std::string_view topic_of(std::string_view noun) const;

  // The form of a Russian verb. Any other, such as the past tense or a noun of the same stem, asks for nothing.
  enum class Mood : std::uint8_t { other, command, infinitive };
  [[nodiscard]] Mood mood_of(std::string_view word) const;

 private:
  friend class LexiconBuilder;
  template <typename Value>
  using ByText = boost::unordered_flat_map<std::string_view, Value, std::hash<std::string_view>>;

  [[nodiscard]] const Word* by_stem(std::string_view word, std::size_t& size) const;

  std::deque<std::string> texts_;
  ByText<Word> whole_;
  ByText<Word> stems_;
  ByText<Mood> endings_;
  ByText<std::string_view> verb_forms_;
};

// The same, in the built-in packs.
inline const Word& look_up(std::string_view word) { return Lexicon::built_in().look_up(word); }
inline const Word& look_up_inflected(std::string_view word, std::string_view ending) {
  return Lexicon::built_in().look_up_inflected(word, ending);
}
inline std::string_view topic_of(std::string_view noun) { return Lexicon::built_in().topic_of(noun); }

constexpr bool is_cyrillic(std::string_view word) { return word.starts_with('\xD0') || word.starts_with('\xD1'); }

// What the acts come to with such an object: to send money is to pay. Zero if it changes nothing.
Acts refine(Acts acts, std::string_view topic);
Effects effects_of(Acts acts);

// The lower-case words of a name in snake, camel, kebab or dotted style.
std::vector<std::string> split_name(std::string_view name);

}  // namespace mcpgate::policy
