#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/project/code_reach.hpp"
#include "policy/auto/shell/containment.hpp"
#include "policy/auto/shell/languages.hpp"
#include "policy/auto/shell/program.hpp"
#include "policy/auto/shell/script.hpp"
#include "policy/auto/shell/variables.hpp"

// These languages are not parsed. Code is harmless if it is a plain expression over a few pure names, and is otherwise
// project code if it shows no sign of reaching out. For the rest, which asks, its calls and string literals can show
// that it is severe.
namespace mcpgate::policy::shell {
namespace {

struct Tokens {
  std::vector<std::string_view> names;
  std::vector<std::string_view> literals;
  std::vector<std::string_view> trees;  // literals that follow a call which removes a tree
  bool plain = true;
};

Tokens scan(const Lists& lists, std::string_view code) {
  Tokens tokens;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const char c = code[i];
    if (c == '"' || c == '\'' || c == '`') {
      const auto start = i + 1;
      for (++i; i < code.size() && code[i] != c; ++i) i += code[i] == '\\' ? 1 : 0;
      const auto literal = tokens.literals.emplace_back(code.substr(start, i - start));
      if (!tokens.names.empty() && lists.tree_removing_names.has(text::lower(tokens.names.back())))
        tokens.trees.push_back(literal);
      if (c == '`') tokens.names.emplace_back("qx");
      tokens.plain = tokens.plain && !literal.empty() && literal.find_first_of("\n\r") == npos;
    } else if (const auto name = code.substr(i, name_length(code.substr(i))); !name.empty()) {
      if (is_name(name)) tokens.names.push_back(name);
      i += name.size() - 1;
    } else if (!std::string_view(" \n().,;+-*=").contains(c)) {
      tokens.plain = false;
    }
  }
  return tokens;
}

// The signs in the packs are those of general languages, and not of make's, awk's or AppleScript.
bool is_readable(const Context& context, std::string_view interpreter) {
  const auto* program = context.programs.find(interpreter);
  return interpreter.starts_with("deno ") ||
         (program != nullptr && program->has(Trait::runs_input) && !program->has(Trait::code_is_not_read));
}

void report_inline(Context& context, std::string_view interpreter, std::string_view source) {
  // In Perl, Ruby and PHP, backquotes and a pipe in `open` start a shell, and so does `eval` with no brackets.
  const bool starts_shells = !text::any_glob_matches("python* pypy* py node* ts* deno* vite*", interpreter) &&
                             (source.contains('`') || source.contains("eval") || source.contains("system") ||
                              source.contains("exec") || (source.contains("open") && source.contains('|')));
  const auto reach = !context.place.local ? ""
                     : starts_shells      ? "may start a shell"
                                          : reach_of_code({source}, context.settings, context.place, context.budget());
  if (!context.place.local || !reach.empty()) {
    context.report("unseen_code", interpreter);
    if (!reach.empty())
      context.analysis.findings.back().sentence = "has `" + text::brief(interpreter) + "` execute code that " + reach;
    return;
  }
  // It is written as it is run.
  context.analysis.footprint.changes_files = true;
  const auto name = std::string(interpreter) + " -c";
  report_run(context, {.hazard = &hazard_named("project_code"), .name = name, .invoked = name});
}

}  // namespace

void judge_inline(Context& context, std::string_view interpreter, const Data& code) {
  // To a program that was given, input from the network is only data, unless the program evaluates it.
  const auto source = code.text && !code.empty() ? code.text : admit_code(context, interpreter, code);
  if (!source || source->empty() || !context.spend(source->size() * 8)) return;
  const Lists& lists = context.lists();
  std::string_view body = *source;
  while (text::any_glob_matches("import?sys;* import?json;* import?math;*", body.substr(0, 12))) {
    body.remove_prefix(std::min(body.find_first_not_of(' ', body.find(';') + 1), body.size()));
  }
  const auto tokens = scan(lists, body);
  const bool pure = std::ranges::all_of(tokens.names, [&](auto name) { return lists.pure_names.has(name); });
  if (tokens.plain && pure && (interpreter.starts_with("python") || interpreter == "node")) return;

  const auto mentions = [](const std::vector<std::string_view>& words, const WordList& list) {
    return std::ranges::any_of(words, [&](auto word) { return list.has(text::lower(word)); });
  };
  const bool runs = mentions(tokens.names, lists.running_names);
  const bool evaluates = mentions(tokens.names, lists.evaluating_names);
  const auto uses = [&](const WordList& list) {
    return mentions(tokens.names, list) || mentions(tokens.literals, list);
  };
  std::string_view hazard = "unseen_code";
  if (runs && uses(lists.decoding_names)) hazard = "decode_and_run";
  if (runs && evaluates && (code.taint.remote || uses(lists.fetching_names))) hazard = "download_and_run";
  if (runs && evaluates && code.taint.decoded) hazard = "decode_and_run";
  if (uses(lists.connecting_names) && (runs || std::ranges::count(tokens.names, "dup2") > 0)) hazard = "remote_access";
  const bool readable = hazard == "unseen_code" && !code.taint.secret && is_readable(context, interpreter);
  readable ? report_inline(context, interpreter, *source) : context.report(hazard, interpreter);

  for (const auto tree : tokens.trees) context.touch({.text = std::string(tree)}, Effect::remove, true);
  if (!runs) return;
  std::string argv;
  for (const auto literal : tokens.literals) {
    if (literal.contains(' ')) run_for_severity(context, literal);
    if (!argv.empty() || context.programs.find(text::base_name(literal)) != nullptr) argv.append(literal).append(" ");
  }
  run_for_severity(context, argv);
}

}  // namespace mcpgate::policy::shell
