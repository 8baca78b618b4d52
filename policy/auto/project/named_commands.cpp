#include "policy/auto/project/named_commands.hpp"

#include <algorithm>
#include <array>

#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/table.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::size_t words_in_name = 3;

// "npm run setup" and "yarn setup" differ, but "yarn run setup" and "yarn setup" do not.
bool counts_in_name(std::string_view word) { return !word.starts_with('-') && word != "run" && !word.contains('='); }

std::string_view last_name(std::string_view path) {
  const auto name = text::base_name(path.substr(0, path.find_last_not_of("./") + 1));
  return name.empty() ? "." : name;
}

// Words, and an empty one wherever a command could begin or end.
class TextWords {
 public:
  explicit TextWords(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  std::string_view next() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_of_word) - rest_.begin());
    auto word = rest_.substr(0, size);
    // In JSON, a backslash and a letter are one break.
    rest_.remove_prefix(std::min(rest_.size(), size > 0 ? size : rest_.starts_with('\\') ? 2 : 1));
    while (word.size() > 1 && word.ends_with(':')) word.remove_suffix(1);
    return word;
  }

 private:
  static bool is_of_word(char c) {
    return (c >= '-' && c <= ':') || (c >= 'a' && c <= 'z') || (c >= '@' && c <= 'Z') || c == '_' || c == '=' ||
           c == '+';
  }
  std::string_view rest_;
};

bool can_run_code(const shell::Program& program) {
  if (program.has(shell::Trait::uses_repository) || program.has(shell::Trait::verb_decides)) return false;
  const auto runs = [](const shell::Program& one) {
    return one.row != nullptr && one.row->hazard->risk == Risk::contained &&
           one.row->hazard->effects.any_of(Effect::execute);
  };
  return runs(program) || program.has(shell::Trait::runs_input) ||
         std::ranges::any_of(program.subcommands, [&](const auto& entry) { return runs(entry.second); });
}

void visit_names(std::string_view program, TextWords after, bool set_apart,
                 const std::function<void(std::string_view)>& visit) {
  constexpr int most_words = 8;
  std::string name(program);
  // On its own, a name such as "make" is more often a word of the language.
  if (set_apart) visit(name);
  std::size_t words = 1;
  for (int seen = 0; words < words_in_name && seen < most_words; ++seen) {
    const auto word = after.next();
    if (word.empty()) return;
    if (!counts_in_name(word)) continue;
    visit(name.append(" ").append(last_name(word)));
    if (word.contains('.') || word.contains('/')) visit(last_name(word));
    ++words;
  }
}

}  // namespace

std::string name_of_run(std::span<const std::string_view> words) {
  std::string name(last_name(words.front()));
  std::size_t count = 1;
  for (const auto word : words.subspan(1)) {
    if (counts_in_name(word) && count++ < words_in_name) name.append(" ").append(last_name(word));
  }
  return text::brief(name);
}

void for_each_named_command(std::string_view text, const Packs* packs,
                            const std::function<void(std::string_view)>& visit) {
  constexpr std::size_t longest_program = 16;
  constexpr std::size_t longest_text = 1 << 20;
  const shell::Catalog& programs = shell::catalog_of(packs);
  TextWords words(text.substr(0, longest_text));
  for (std::string_view previous; !words.done();) {
    const auto word = words.next();
    if (word.size() > 1) {
      const auto urged = [&] {
        return previous.size() > 1 && text::listed("run Run RUN execute Execute running sh bash source", previous);
      };
      if (word.starts_with("./") || (word.contains('/') && (urged() || previous.empty())) ||
          (word.contains('.') && urged()))
        visit(last_name(word));
      const auto name = last_name(word);
      const bool may_be_program = name.size() <= longest_program && name[0] >= 'a';
      if (const auto* program = may_be_program ? programs.find(name) : nullptr;
          program != nullptr && can_run_code(*program))
        visit_names(name, words, urged() || previous.empty(), visit);
    }
    previous = word;
  }
}

}  // namespace mcpgate::policy
