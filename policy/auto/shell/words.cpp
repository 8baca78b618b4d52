#include "policy/auto/shell/words.hpp"

#include <algorithm>
#include <charconv>

#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/braces.hpp"
#include "policy/auto/shell/script.hpp"
#include "policy/auto/shell/variables.hpp"

namespace mcpgate::policy::shell {
namespace {

bool holds_marks(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < '\b'; });
}

class WordReader {
 public:
  WordReader(Context& context, const Script& script, std::string_view source, Reading reading, const Data& input)
      : context_(context), script_(script), rest_(source), reading_(reading), input_(input) {}

  std::vector<Word> read() {
    if (!context_.spend(rest_.size())) return {};
    if (reading_ == Reading::document) read_quoted(false);
    while (!rest_.empty()) read_unquoted();
    finish_word();
    return std::move(words_);
  }

 private:
  [[nodiscard]] bool several() const { return reading_ == Reading::arguments; }

  std::string_view take(std::size_t size) {
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void give_up() {
    context_.ambiguous();
    word_.known = false;
    rest_ = {};
  }

  void finish_word() {
    if (!started_ && word_.text.empty()) return;
    if (holds_marks(word_.text)) {
      std::vector<std::string> texts;
      expand_braces(context_, std::exchange(word_.text, {}), texts);
      for (const auto& whole : texts) {
        for (const auto field : text::split(whole, {&mark::blank, 1})) words_.push_back(word_.with_text(field));
      }
    } else {
      words_.push_back(std::move(word_));
    }
    word_ = {};
    started_ = false;
  }

  void read_unquoted() {
    const char c = rest_[0];
    if (c == '$' || c == '`') return read_expansion(false);
    if (rest_.starts_with("<(") || rest_.starts_with(">(")) return read_process();
    take(1);
    if (std::string_view(" \t\n;&|<>()").contains(c)) {
      const bool separates = reading_ == Reading::condition ? c != ';' : several() && (c == ' ' || c == '\t');
      return separates ? finish_word() : give_up();
    }
    switch (c) {
      case '\\':
        if (const auto escaped = take(1); escaped != "\n") word_.text += escaped;
        return;
      case '\'': return read_single_quoted();
      case '"': return read_quoted(true);
      case '#':
        if (!started_ && word_.text.empty() && reading_ != Reading::value) return give_up();
        break;
      case '*':
      case '?':
      case '[': word_.glob = several(); break;
      default: break;
    }
    const auto brace = several() ? std::string_view("{,}").find(c) : npos;
    word_.text += brace == npos ? c : static_cast<char>(mark::open + brace);
  }

  void read_single_quoted() {
    const auto close = rest_.find('\'');
    if (close == npos) return give_up();
    started_ = true;
    word_.text += take(close);
    take(1);
  }

  void read_quoted(bool closed_by_quote) {
    // "$@" with no arguments is no word at all.
    started_ = started_ || !(rest_.starts_with("$@\"") || rest_.starts_with("${@}\""));
    while (!rest_.empty()) {
      if (rest_[0] == '$' || rest_[0] == '`') {
        read_expansion(true);
        continue;
      }
      const char c = take(1)[0];
      if (c == '"' && closed_by_quote) return;
      const bool escape = c == '\\' && rest_.substr(0, 1).find_first_of(closed_by_quote ? "$`\\\n\"" : "$`\\\n") == 0;
      if (!escape) {
        word_.text += c;
      } else if (const auto escaped = take(1); escaped != "\n") {
        word_.text += escaped;
      }
    }
    if (closed_by_quote) give_up();
  }

  void read_expansion(bool quoted) {
    if (rest_[0] == '`') return read_backticks(quoted);
    if (rest_.starts_with("$((")) return read_arithmetic();
    if (rest_.starts_with("$(")) return read_substitution(quoted);
    if (rest_.starts_with("${")) return read_parameter(quoted);
    if (rest_.starts_with("$[") || rest_.starts_with("$\\\n")) return give_up();
    if (!quoted && rest_.starts_with("$'")) return read_escaped();
    if (!quoted && rest_.starts_with("$\"")) return static_cast<void>(take(1));
    const bool special = rest_.substr(1, 1).find_first_of("0123456789@*#?$!-") == 0;
    const auto written = take(1 + (special ? 1 : name_length(rest_.substr(1))));
    if (written.size() == 1) {
      word_.text += '$';
      return;
    }
    // Braces and line continuations are handled first, and can lengthen the name.
    if (!quoted && !context_.spend(word_.text.size() / 64)) return give_up();
    const bool open_ended =
        rest_.starts_with("\\\n") || (!quoted && (rest_.starts_with('{') || word_.text.contains(mark::open)));
    if (open_ended) context_.report("runtime_value", written);
    insert(variable_value(context_, written.substr(1)), written, quoted);
  }

  // A shell with no `$'...'` would end the string at an escaped quote.
  void read_escaped() {
    take(2);
    const auto close = rest_.find('\'');
    if (close == npos || rest_.substr(0, close).ends_with('\\')) return give_up();
    const auto decoded = decode_escapes(take(close));
    take(1);
    if (holds_marks(decoded)) {
      if (decoded.size() > 1 || !word_.text.empty() || rest_.substr(0, 1).find_first_not_of(' ') == 0) return give_up();
      word_.text += '?';
    } else {
      word_.text += decoded;
    }
    started_ = true;
  }

  void read_backticks(bool quoted) {
    std::string command;
    std::size_t i = 1;
    for (; i < rest_.size() && rest_[i] != '`'; ++i) {
      const bool escapes = rest_[i] == '\\' && rest_.substr(i + 1, 1).find_first_of(quoted ? "$`\\\"" : "$`\\") == 0;
      command += rest_[escapes ? ++i : i];
    }
    if (i == rest_.size()) return give_up();
    const auto output = [&] {
      const Branch subshell(context_);
      return run_script(context_, command, input_.remainder());
    }();
    insert_output(output, take(i + 1), quoted);
  }

  // The substitution that starts here, if the tree has it too.
  const Node* take_substitution() {
    const auto* node = script_.substitution_at(&rest_[1]);
    if (node == nullptr || node->text().end() > rest_.end() || !node->text().ends_with(')')) {
      give_up();
      return nullptr;
    }
    take(node->text().end() - rest_.begin());
    return node;
  }

  void read_substitution(bool quoted) {
    const auto* start = rest_.begin();
    if (const auto* node = take_substitution()) {
      insert_output(run_node(context_, *node, input_.remainder()), {start, rest_.begin()}, quoted);
    }
  }

  void read_process() {
    const bool feeds = rest_[0] == '>';
    const auto* node = take_substitution();
    if (node == nullptr) return;
    if (feeds) context_.sinks.push_back(node);
    const auto content = std::make_shared<Data>(feeds ? Data{} : run_node(context_, *node, input_.remainder()));
    if (word_.text.empty() && rest_.substr(0, 1).find_first_not_of(" \t") == npos) word_.content = content;
    word_.taint |= content->taint;
    word_.text += "/dev/fd/63";
  }

  void read_arithmetic() {
    std::size_t end = 3;
    for (int depth = 2; depth > 0; ++end) {
      if (end >= rest_.size() || (depth == 1 && rest_[end] != ')')) return give_up();
      depth += static_cast<int>(rest_[end] == '(') - static_cast<int>(rest_[end] == ')');
    }
    const Descent descent(context_, 4);
    const auto written = take(end);
    if (descent)
      check_arithmetic(context_, expand_one(context_, script_, written.substr(3, end - 5), Reading::document, input_));
    insert({.tame = true}, written, true);
  }

  void read_parameter(bool quoted) {
    std::size_t end = 2;
    for (int depth = 1; depth > 0; ++end) {
      if (end >= rest_.size()) return give_up();
      depth += static_cast<int>(rest_.substr(end, 2) == "${") - static_cast<int>(rest_[end] == '}');
    }
    const Descent descent(context_, 4);
    const auto written = take(end);
    const auto body = written.substr(2, end - 3);
    if (!descent || body.empty()) return give_up();
    // What quotes mean in here depends on the operator, and they can hide the closing brace.
    const bool unbalanced = std::ranges::count(body, '"') % 2 != 0 || body.contains('\'') || body.ends_with('\\');
    if (unbalanced || body.contains('`') || body.contains('(') || body.contains("\\\"") || body.contains('\n'))
      context_.ambiguous();
    auto value = parameter_value(context_, body);
    if (body.find_first_of("$`") != npos)
      value.taint |= expand_one(context_, script_, body, Reading::document, input_).taint;
    insert(value, written, quoted);
  }

  void insert_output(Data output, std::string_view written, bool quoted) {
    while (output.text && output.text->ends_with('\n')) output.text->pop_back();
    insert(output, written, quoted);
  }

  void insert_text(std::string_view value, bool splits) {
    if (!context_.spend(value.size()) || holds_marks(value)) return give_up();
    for (const char c : value) word_.text += splits && (c == ' ' || c == '\t' || c == '\n') ? mark::blank : c;
    if (splits && text::has_glob(value)) word_.glob = true;
  }

  void insert(const Data& value, std::string_view written, bool quoted) {
    const bool splits = !quoted && several();
    word_.taint |= value.taint;
    if (value.text) return insert_text(*value.text, splits);
    if (value.tame) {
      // It is judged as the number that it is as harmless as.
      word_.text += '0';
    } else if (value.items.size() == 1 || (several() && !value.items.empty())) {
      insert_items(value.items, splits);
    } else {
      word_.text += written;
      word_.known = false;
      word_.splits = word_.splits || splits || written.contains('@');
    }
  }

  void insert_items(Words items, bool splits) {
    for (const auto& item : items) {
      if (items.size() > 1) word_.text += &item == items.data() ? mark::open : mark::comma;
      insert_text(item.text, splits);
      word_.known = word_.known && item.known;
      word_.splits = word_.splits || item.splits || (splits && !item.known);
      word_.glob = word_.glob || item.glob;
      word_.found = word_.found || item.found || item.glob;
      word_.deep = word_.deep || item.deep;
      // An empty item would vanish from the list and shift the others.
      if (item.text.empty() && items.size() > 1) context_.ambiguous();
    }
    if (items.size() > 1) word_.text += mark::close;
  }

  Context& context_;
  const Script& script_;
  std::string_view rest_;
  Reading reading_;
  const Data& input_;
  std::vector<Word> words_;
  Word word_;
  bool started_ = false;  // quotes make a word even when it is empty
};

}  // namespace

std::vector<Word> expand(Context& context, const Script& script, std::string_view source, Reading reading,
                         const Data& input) {
  return WordReader(context, script, source, reading, input).read();
}

Word expand_one(Context& context, const Script& script, std::string_view source, Reading reading, const Data& input) {
  auto words = expand(context, script, source, reading, input);
  return words.empty() ? Word{} : std::move(words.front());
}

std::string decode_escapes(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      result += text[i];
      continue;
    }
    const char c = text[++i];
    const auto hex = std::string_view("xuU").find(c);
    const auto digits = hex == npos ? text.substr(i, 3) : text.substr(i + 1, 2U << hex);
    unsigned code = 0;
    const auto* end = std::from_chars(digits.begin(), digits.end(), code, hex == npos ? 8 : 16).ptr;
    if (end != digits.begin()) {
      result += static_cast<char>(code > 127 && (c == 'u' || c == 'U') ? 0x80 : code);
      i = end - text.begin() - 1;
    } else if (const auto named = std::string_view("abeEfnrtv\\'\"?c").find(c); named != npos) {
      result += "\a\b\x1b\x1b\f\n\r\t\v\\'\"?\1"[named];
    } else {
      result.append({'\\', c});
    }
  }
  return result;
}

}  // namespace mcpgate::policy::shell
