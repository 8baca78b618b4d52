#include "policy/auto/words/lexicon.hpp"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cctype>

#include "mcp/characters.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/words/tables.hpp"

namespace mcpgate::policy {
namespace {

constexpr Word unknown_word;
constexpr std::size_t cyrillic_letter = 2;
constexpr std::size_t japanese_letter = 3;

class Lexicon {
 public:
  using Words = boost::unordered_flat_map<std::string_view, Word, std::hash<std::string_view>>;

  Lexicon() {
    for (const auto& row : verb_rows()) {
      add_verbs(row.verbs, row.acts, Word::Use::verb);
      add_verbs(row.verbs_or_nouns, row.acts, Word::Use::verb_or_noun);
      add_verbs(row.by_object, row.acts, Word::Use::by_object);
      add_verbs(row.russian, row.acts, Word::Use::verb);
      add_verbs(row.japanese, row.acts, Word::Use::verb);
    }
    for (const auto& row : topic_rows()) {
      for (const auto word : text::split(row.words)) entry(word).topic = row.topic;
    }
    for (const auto& row : cue_rows()) {
      for (const auto word : text::split(row.words)) entry(word).cues |= row.cues;
    }
  }

  Words whole;
  Words stems;

 private:
  // A whole word keeps the meaning of its stem.
  Word& entry(std::string_view word) {
    if (word.ends_with('-')) return stems[word.substr(0, word.size() - 1)];
    Word from_stem;
    for (auto stem = word; !stem.empty() && from_stem.acts == 0; stem.remove_suffix(1)) {
      if (const auto found = stems.find(stem); found != stems.end()) from_stem = found->second;
    }
    return whole.try_emplace(word, from_stem).first->second;
  }

  void add_verbs(std::string_view list, Acts acts, Word::Use use) {
    for (const auto word : text::split(list)) {
      auto& verb = entry(word);
      verb.acts = acts;
      verb.use = use;
    }
  }
};

const Lexicon& lexicon() {
  static const Lexicon instance;
  return instance;
}

const Word& longest_start(const Lexicon::Words& words, std::string_view text, std::size_t letter, std::size_t& size) {
  constexpr std::size_t longest_word = 24;
  for (size = std::min(text.size(), longest_word) / letter * letter; size > 0; size -= letter) {
    if (const auto found = words.find(text.substr(0, size)); found != words.end()) return found->second;
  }
  return unknown_word;
}

}  // namespace

const Word& look_up(std::string_view word) {
  const auto& words = lexicon();
  if (const auto found = words.whole.find(word); found != words.whole.end()) return found->second;
  if (!word.starts_with('\xD0') && !word.starts_with('\xD1')) return unknown_word;
  std::size_t size = 0;
  return longest_start(words.stems, word, cyrillic_letter, size);
}

const Word& look_up_start(std::string_view text, std::size_t& size) {
  return longest_start(lexicon().whole, text, japanese_letter, size);
}

const Word& look_up_inflected(std::string_view word, std::string_view ending) {
  static constexpr auto irregular = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"sent", "send"}, {"paid", "pay"}, {"made", "make"}, {"written", "write"}, {"given", "give"}});
  for (const auto& [form, plain] : irregular) {
    if (ending == "ed" && word == form) return look_up(plain);
  }
  if (word.size() < ending.size() + 2 || !word.ends_with(ending)) return unknown_word;
  const std::string stem(word.substr(0, word.size() - ending.size()));
  const auto shorter = stem.substr(0, stem.size() - 1);
  const bool drops_letter = ending == "s" ? stem.back() == 'e' : stem.back() == shorter.back();
  const auto with_y = stem.ends_with("ie") ? stem.substr(0, stem.size() - 2) + 'y' : shorter + 'y';
  const bool had_y = stem.ends_with('i') || stem.ends_with("ie");
  for (const auto& plain : {stem, ending == "s" ? "" : stem + 'e', drops_letter ? shorter : "", had_y ? with_y : ""}) {
    if (const auto& verb = look_up(plain); verb.acts != 0) return verb;
  }
  return unknown_word;
}

std::string_view topic_of(std::string_view noun) {
  if (const auto topic = look_up(noun).topic; !topic.empty()) return topic;
  if (noun.size() < 3 || !noun.ends_with('s') || noun.ends_with("ss")) return noun;
  const auto singular = noun.substr(0, noun.size() - 1);
  auto topic = look_up(singular).topic;
  if (topic.empty() && noun.ends_with("es")) topic = look_up(noun.substr(0, noun.size() - 2)).topic;
  if (topic.empty() && noun.ends_with("ies")) topic = look_up(std::string(noun.substr(0, noun.size() - 3)) + 'y').topic;
  return topic.empty() ? singular : topic;
}

Acts refine(Acts acts, std::string_view topic) {
  struct Row {
    Acts acts;
    std::string_view topic;
    Acts result;
  };
  static constexpr auto rows = std::to_array<Row>({
      {act::send | act::create | act::run | act::move, "money", act::pay},
      {act::send | act::create | act::run, "order", act::pay},
      {act::create, "message", act::send},
      {act::create, "draft", act::draft},
      {act::create, "booking", act::book},
      {act::create | act::update, "access", act::grant},
      {act::book, "event", act::create},
  });
  const auto found =
      std::ranges::find_if(rows, [&](const Row& row) { return (row.acts & acts) != 0 && row.topic == topic; });
  return found == rows.end() ? 0 : found->result;
}

Effects effects_of(Acts acts) {
  static constexpr auto rows = std::to_array<std::pair<Acts, Effect>>({
      {act::looking, Effect::read},
      {act::changes & ~(act::destructive | act::run | act::send | act::pay), Effect::write},
      {act::destructive, Effect::remove},
      {act::run | act::start | act::stop | act::install | act::deploy | act::interact, Effect::execute},
      {act::send | act::upload | act::push, Effect::send},
      {act::pay | act::book, Effect::pay},
      {act::grant | act::revoke, Effect::grant},
  });
  Effects effects;
  for (const auto& [causes, effect] : rows) {
    if ((acts & causes) != 0) effects |= effect;
  }
  return effects;
}

std::vector<std::string> split_name(std::string_view name) {
  const auto at = [&](std::size_t i) { return i < name.size() ? static_cast<unsigned char>(name[i]) : 0; };
  std::vector<std::string> words;
  bool open = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (std::isalnum(at(i)) == 0 && at(i) < 0x80) {
      open = false;
      continue;
    }
    // "getHTTPStatus" has three words, and "listPRs" two.
    const bool word_follows = std::islower(at(i + 1)) != 0 && (at(i + 1) != 's' || std::islower(at(i + 2)) != 0);
    const bool hump = open && std::isupper(at(i)) != 0 && (std::isupper(at(i - 1)) == 0 || word_follows);
    if (!open || hump) words.emplace_back();
    words.back() += mcp::lower(static_cast<char>(at(i)));
    open = true;
  }
  return words;
}

}  // namespace mcpgate::policy
