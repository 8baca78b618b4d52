#include "policy/auto/shell/syntax.hpp"

#include <tree_sitter/api.h>

#include <algorithm>
#include <array>

#include "policy/auto/path_text.hpp"

extern "C" const TSLanguage* tree_sitter_bash();

namespace mcpgate::policy::shell {
namespace {

constexpr std::size_t longest_script = 1 << 20;
constexpr int deepest_tree = 200;
// Error recovery is not linear, and time is the only bound that the parser offers for it.
// With a part of a second, tree-sitter 0.20.7 gives up as soon as the clock's second changes.
constexpr std::uint64_t parse_microseconds = 1'000'000;

constexpr auto understood = std::to_array<std::pair<Syntax, std::string_view>>({
    {Syntax::comment, "comment"},
    {Syntax::sequence, "program compound_statement do_group"},
    {Syntax::subshell, "subshell"},
    {Syntax::substitution, "command_substitution process_substitution"},
    {Syntax::choice, "if_statement elif_clause else_clause case_statement case_item"},
    {Syntax::list, "list"},
    {Syntax::pipeline, "pipeline"},
    {Syntax::negation, "negated_command"},
    {Syntax::for_loop, "for_statement"},
    {Syntax::counting_loop, "c_style_for_statement"},
    {Syntax::while_loop, "while_statement"},
    {Syntax::function, "function_definition"},
    {Syntax::test, "test_command"},
    {Syntax::declaration, "declaration_command unset_command"},
    {Syntax::assignment, "variable_assignment"},
    {Syntax::assignments, "variable_assignments"},
    {Syntax::command, "command"},
    {Syntax::redirected, "redirected_statement"},
    {Syntax::file_redirect, "file_redirect"},
    {Syntax::here_string, "herestring_redirect"},
    {Syntax::here_document, "heredoc_redirect"},
    {Syntax::here_start, "heredoc_start"},
    {Syntax::here_body, "heredoc_body"},
    {Syntax::here_end, "heredoc_end"},
});

Syntax kind_of(TSNode node) {
  static const auto kinds = [] {
    const auto* language = tree_sitter_bash();
    std::vector<Syntax> table(ts_language_symbol_count(language), Syntax::other);
    for (std::size_t i = 0; i < table.size(); ++i) {
      const auto symbol = static_cast<TSSymbol>(i);
      for (const auto& [kind, names] : understood) {
        if (text::listed(names, ts_language_symbol_name(language, symbol))) table[i] = kind;
      }
      if (ts_language_symbol_type(language, symbol) != TSSymbolTypeRegular) table[i] = Syntax::token;
    }
    return table;
  }();
  return kinds.at(ts_node_symbol(node));
}

// Words are read again from the source, so their parts matter only if they hold a substitution.
bool copy_tree(TSTreeCursor& cursor, Node& node, Script& script, int depth) {
  const auto current = ts_tree_cursor_current_node(&cursor);
  node = {kind_of(current), ts_node_start_byte(current), ts_node_end_byte(current), &script, {}};
  if (depth > deepest_tree) return false;
  if (node.kind == Syntax::substitution) {
    const auto opening = node.text().find_first_of("(`");
    script.substitutions.emplace_back(node.text().substr(std::min(opening, node.text().size())).data(), &node);
  }
  if ((node.kind == Syntax::other && !node.text().contains('(')) || !ts_tree_cursor_goto_first_child(&cursor))
    return true;
  node.children.resize(ts_node_child_count(current));
  for (auto& child : node.children) {
    if (!copy_tree(cursor, child, script, depth + 1)) return false;
    ts_tree_cursor_goto_next_sibling(&cursor);
  }
  ts_tree_cursor_goto_parent(&cursor);
  return true;
}

// The grammar's cost for a line of a here-document grows with the square of its length, so it is shown a copy in which
// some letters of long lines are line breaks. If that guess about where a document lies is wrong, the original has a
// letter between two nodes, and the script asks.
std::string fold_documents(std::string source) {
  constexpr std::size_t longest_line = 100;
  constexpr auto npos = std::string::npos;
  for (auto at = source.find("<<"); at != npos; at = source.find("<<", at + 1)) {
    const auto name = std::min(source.find_first_not_of("<-\\'\" ", at), source.size());
    const auto delimiter = source.substr(name, source.find_first_of("'\" \n", name) - name);
    at = source.find('\n', name);
    const auto end = source.find("\n" + delimiter, at);
    if (end == npos) break;
    for (std::size_t column = 0; at < end; ++at) {
      const bool folds =
          ++column > longest_line && std::isalnum(source[at] & 0xFF) != 0 && !delimiter.starts_with(source[at + 1]);
      if (folds && std::isalnum(source[at - 1] & 0xFF) != 0) source[at] = '\n';
      if (source[at] == '\n') column = 0;
    }
  }
  return source;
}

// The grammar drops the `-` of `python3 - <<END`, so it is shown a letter there. Words are read from the original.
std::string spell_out_dashes(std::string source) {
  for (auto at = source.find(" - "); at != std::string::npos; at = source.find(" - ", at + 1)) {
    const auto next = source.find_first_not_of(' ', at + 2);
    if (next != std::string::npos && source.compare(next, 2, "<<") == 0) source[at + 1] = 'x';
  }
  return source;
}

// On an error, the parser's work grows with the square of a pipeline's stages, and of the documents and `${` that are
// open. A pipeline that goes on over lines cannot be told from many short ones, so all pipes together pay a share.
std::int64_t steps_to_parse(std::string_view source) {
  constexpr std::int64_t steps_per_byte = 24;
  std::int64_t steps = std::ssize(source) * steps_per_byte;
  std::int64_t pipes = 0;
  std::int64_t stages = 0;
  std::int64_t documents = 0;
  std::int64_t braces = 0;
  char quote = 0;
  char previous = 0;
  for (const char c : source) {
    if (c == '\n' && previous != '|' && previous != '\\') stages = 0;
    if (c == '\n') quote = 0;
    if (c == '\'' || c == '"') quote = quote == c ? '\0' : quote == 0 ? c : quote;
    if (c == '|') steps += (++pipes / 2) + (quote == 0 ? ++stages * 4 : 0);
    if (c == '<' && previous == '<') steps += ++documents;
    if (c == '{' && previous == '$') steps += ++braces;
    if (c == '}' && braces > 0) --braces;
    previous = c;
  }
  return steps;
}

// Hands out the text in small pieces, and cuts it short if the parser keeps going back.
struct Feeder {
  std::string text;
  mcp::WorkBudget& budget;

  static const char* read(void* self, std::uint32_t offset, TSPoint /*position*/, std::uint32_t* size) {
    constexpr std::int64_t steps_per_piece = 100;
    auto& [text, budget] = *static_cast<Feeder*>(self);
    const auto start = std::min<std::size_t>(offset, text.size());
    *size = budget.charge(steps_per_piece) ? std::min<std::size_t>(text.size() - start, 256) : 0;
    return &text[start];
  }
};

// The grammar also skips escaped blanks, other kinds of space, and a line continuation inside a word.
bool is_blank(std::string_view gap, bool newlines) {
  bool separates = gap.empty();
  for (std::size_t i = 0; i < gap.size(); ++i) {
    if (gap.substr(i, 2) == "\\\n") {
      ++i;
    } else if (gap[i] == ' ' || gap[i] == '\t' || (newlines && gap[i] == '\n')) {
      separates = true;
    } else {
      return false;
    }
  }
  return separates;
}

}  // namespace

std::string_view Node::text() const { return text_between(*this, *this); }

bool Node::is_redirect() const {
  return kind == Syntax::file_redirect || kind == Syntax::here_string || kind == Syntax::here_document;
}

std::string_view text_between(const Node& first, const Node& last) {
  return std::string_view(first.script->source).substr(first.begin, last.end - first.begin);
}

bool ends_with_descriptor(const Node& node) {
  const char next = node.script->source[node.end];
  return node.text().ends_with(" 0") && !node.text().ends_with("\\ 0") && (next == '<' || next == '>');
}

const Node* Script::substitution_at(const char* parenthesis) const {
  const auto found = std::ranges::lower_bound(substitutions, parenthesis, {}, [](const auto& s) { return s.first; });
  return found != substitutions.end() && found->first == parenthesis ? found->second : nullptr;
}

bool gaps_are_blank(const Node& node) {
  const std::string_view source = node.script->source;
  const bool newlines = node.kind != Syntax::command && node.kind != Syntax::redirected &&
                        node.kind != Syntax::declaration && node.kind != Syntax::assignments;
  auto at = node.begin;
  const Node* previous = nullptr;
  for (const auto& child : node.children) {
    const auto gap = source.substr(at, child.begin - at);
    const bool within_words = node.kind == Syntax::command && previous != nullptr && previous->kind == Syntax::other &&
                              child.kind == Syntax::other;
    const bool after_operator =
        previous != nullptr && previous->kind == Syntax::token && std::string_view(";&|(\n").contains(source[at - 1]);
    const bool continues = after_operator && gap == "\\\n" && child.kind != Syntax::token;
    if (!is_blank(gap, newlines) && !continues && !within_words) return false;
    if (child.kind == Syntax::comment && gap.empty() && previous != nullptr && !after_operator) return false;
    at = child.end;
    previous = &child;
  }
  return is_blank(source.substr(at, node.end - at), true);
}

std::expected<std::unique_ptr<Script>, std::string_view> parse_script(std::string_view source,
                                                                      mcp::WorkBudget& budget) {
  if (source.size() > longest_script) return std::unexpected("is too long to judge");
  if (std::ranges::any_of(source, [](unsigned char c) { return c < '\b'; })) {
    return std::unexpected("holds control characters");
  }
  if (!budget.charge(steps_to_parse(source))) return std::unexpected("takes too long to parse");
  // The grammar takes a line continuation at the very start for a word.
  while (source.starts_with("\\\n")) source.remove_prefix(2);
  thread_local const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser = [] {
    auto* made = ts_parser_new();
    ts_parser_set_language(made, tree_sitter_bash());
    return std::unique_ptr<TSParser, decltype(&ts_parser_delete)>(made, ts_parser_delete);
  }();
  // Reading the clock costs as much as parsing a short command does.
  ts_parser_set_timeout_micros(parser.get(), source.size() > 1024 ? parse_microseconds : 0);

  auto script = std::make_unique<Script>();
  script->source = source;
  Feeder feeder{fold_documents(spell_out_dashes(script->source)), budget};
  const std::unique_ptr<TSTree, decltype(&ts_tree_delete)> tree(
      ts_parser_parse(parser.get(), nullptr, {&feeder, Feeder::read, TSInputEncodingUTF8}), ts_tree_delete);
  if (!tree || budget.exhausted()) {
    budget.exhaust();
    ts_parser_reset(parser.get());
    return std::unexpected("takes too long to parse");
  }
  const auto root = ts_tree_root_node(tree.get());
  if (ts_node_has_error(root)) return std::unexpected("could not be parsed");
  auto cursor = ts_tree_cursor_new(root);
  const bool copied = copy_tree(cursor, script->root, *script, 0);
  ts_tree_cursor_delete(&cursor);
  if (!copied) return std::unexpected("is nested too deeply to judge");
  script->root.begin = 0;
  script->root.end = source.size();
  return script;
}

}  // namespace mcpgate::policy::shell
