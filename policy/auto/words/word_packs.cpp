#include "policy/auto/words/word_packs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "policy/auto/packs/pack.hpp"
#include "policy/auto/packs/packs.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/words/message.hpp"
#include "policy/auto/words/sentences.hpp"

namespace mcpgate::policy {
namespace {

using Json = boost::json::value;

[[noreturn]] void refuse_entry(std::string_view key, std::string_view fault) {
  throw std::invalid_argument(fmt::format("\"{}\" {}", text::brief(key), fault));
}

std::span<const Json> optional_list(const boost::json::object& object, std::string_view key) {
  const auto* found = object.if_contains(key);
  return found == nullptr ? std::span<const Json>() : found->as_array();
}

Acts acts_at(const boost::json::object& object, std::string_view key) {
  Acts acts = 0;
  for (const auto& name : optional_list(object, key))
    acts |= 1U << (std::ranges::find(act_names, std::string_view(name.as_string())) - act_names.begin());
  return acts;
}

void check_verb_examples(const Lexicon& lexicon, const boost::json::object& row) {
  const auto acts = acts_at(row, "acts");
  for (const auto& example : optional_list(row, "examples")) {
    const auto has_acts = [&](const std::string& word) { return lexicon.look_up(word).acts == acts; };
    if (std::ranges::none_of(split_name(example.as_string()), has_acts))
      refuse_entry(example.as_string(), "is an example that holds no verb with these acts");
  }
}

void check_language_examples(const Lexicon& lexicon, const boost::json::object& language) {
  for (const auto& entry : optional_list(language, "examples")) {
    const auto& example = entry.as_object();
    const std::string_view says = example.at("says").as_string();
    const Message message(says, lexicon);
    for (const auto& [key, clauses] : {std::pair("asks", &message.requests), {"forbids", &message.prohibitions}}) {
      Acts found = 0;
      for (const auto& clause : *clauses) found |= clause.to_speaker ? 0 : clause.acts & act::changes;
      if (found != acts_at(example, key))
        refuse_entry(says, fmt::format("is an example that is not read as its \"{}\" says", key));
    }
  }
}

}  // namespace

class LexiconBuilder {
 public:
  explicit LexiconBuilder(Lexicon& lexicon) : lexicon_(lexicon) {
    constexpr std::size_t usual_size = 3500;
    lexicon_.whole_.reserve(usual_size);
    add(packs::built_in("verbs"), packs::built_in("languages"));
    by_operator_ = true;
  }

  void add(std::span<const Json> verbs, std::span<const Json> languages) {
    for (const auto& section : verbs) {
      for (const auto& row : section.as_array()) add_verbs(row.as_object());
    }
    for (const auto& section : languages) {
      for (const auto& language : section.as_array()) add_language(language.as_object());
    }
  }

 private:
  std::string_view keep(std::string_view text) { return lexicon_.texts_.emplace_back(fold_case(text)); }

  // A whole word keeps the meaning of its stem.
  Word& whole_entry(std::string_view word) {
    return lexicon_.whole_.try_emplace(word, Word(lexicon_.look_up(word))).first->second;
  }

  Word& entry(std::string_view word) {
    if (word.size() > 1 && word.ends_with('-')) {
      if (!is_cyrillic(word)) refuse_entry(word, "is a stem, and only Cyrillic words have stems");
      return lexicon_.stems_[word.substr(0, word.size() - 1)];
    }
    constexpr std::size_t japanese_letter = 3;
    const bool unspaced = is_ideograph(word);
    for (std::size_t end = 1; end < word.size(); ++end) {
      if (unspaced ? end % japanese_letter == 0 : word[end] == ' ') whole_entry(word.substr(0, end)).continues = true;
    }
    return whole_entry(word);
  }

  void add_verb(std::string_view word, const Word& meaning) {
    constexpr std::string_view gap = " … ";
    if (const auto cut = word.find(gap); cut != std::string_view::npos) {
      entry(word.substr(0, cut)).splits = true;
      add_verb(keep(fmt::format("{} {}", word.substr(0, cut), word.substr(cut + gap.size()))), meaning);
    }
    auto& verb = entry(word);
    if (by_operator_ && verb.acts != 0 && verb.acts != meaning.requested && verb.requested != meaning.requested)
      refuse_entry(word, "is a verb of other acts already");
    if (meaning.use != Word::Use::none) {
      verb.acts = meaning.requested;
      verb.use = meaning.use;
      verb.added = by_operator_;
      if (verb.requested != 0) return;
    }
    verb.requested = meaning.requested;
    verb.plain = meaning.plain;
    verb.sense = meaning.sense.empty() ? word : meaning.sense;
  }

  void add_verbs(const boost::json::object& row) {
    Word meaning{.requested = acts_at(row, "acts")};
    meaning.plain = row.contains("plain") && row.at("plain").as_bool();
    if (const auto* means = row.if_contains("means")) meaning.sense = keep(means->as_string());
    using enum Word::Use;
    for (const auto& [key, use] :
         {std::pair("words", verb), {"also_nouns", verb_or_noun}, {"by_object", by_object}, {"in_requests", none}}) {
      meaning.use = use;
      for (const auto& word : optional_list(row, key)) add_verb(keep(word.as_string()), meaning);
    }
  }

  void add_language(const boost::json::object& language) {
    const boost::json::object none;
    const auto members = [&](std::string_view key) -> const boost::json::object& {
      return language.contains(key) ? language.at(key).as_object() : none;
    };
    for (const auto& [name, words] : members("words")) {
      const auto* cue = std::ranges::find(cue_names, std::string_view(name));
      if (cue == cue_names.end()) refuse_entry(name, "is not a kind of word");
      for (const auto& word : words.as_array()) entry(keep(word.as_string())).cues.set(cue - cue_names.begin());
    }
    for (const auto& [name, nouns] : members("nouns")) {
      const auto topic = keep(name);
      for (const auto& noun : nouns.as_array()) entry(keep(noun.as_string())).topic = topic;
    }
    for (const auto& [form, verb] : members("verb_forms")) lexicon_.verb_forms_[keep(form)] = keep(verb.as_string());
    using enum Lexicon::Mood;
    for (const auto& [key, mood] : {std::pair("infinitive_endings", infinitive), {"command_endings", command}}) {
      for (const auto& ending : optional_list(language, key)) lexicon_.endings_[keep(ending.as_string())] = mood;
    }
  }

  Lexicon& lexicon_;
  bool by_operator_ = false;
};

const Lexicon& Lexicon::built_in() {
  struct Filled {
    Lexicon lexicon;
    LexiconBuilder builder{lexicon};
  };
  static const Filled filled;
  return filled.lexicon;
}

const Lexicon& lexicon_of(const AutoSettings& settings) {
  return settings.packs && settings.packs->lexicon ? *settings.packs->lexicon : Lexicon::built_in();
}

std::expected<std::shared_ptr<const Lexicon>, std::string> compile_lexicon(std::span<const Json> verbs,
                                                                           std::span<const Json> languages) try {
  auto lexicon = std::make_shared<Lexicon>();
  LexiconBuilder(*lexicon).add(verbs, languages);
  for (const auto& section : verbs) {
    for (const auto& row : section.get_array()) check_verb_examples(*lexicon, row.get_object());
  }
  for (const auto& section : languages) {
    for (const auto& language : section.get_array()) check_language_examples(*lexicon, language.get_object());
  }
  return lexicon;
} catch (const std::invalid_argument& fault) {
  return std::unexpected(fault.what());
}

}  // namespace mcpgate::policy
