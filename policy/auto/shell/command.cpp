#include "policy/auto/shell/command.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/program.hpp"
#include "policy/auto/shell/redirect.hpp"
#include "policy/auto/shell/variables.hpp"
#include "policy/auto/shell/words.hpp"

namespace mcpgate::policy::shell {
namespace {

using text::listed;

struct Assignment {
  std::string_view name;
  Data value;
  bool array = false;
};

Assignment read_assignment(Context& context, const Node& node, const Data& input) {
  const auto written = node.text();
  const auto equals = written.find('=');
  const bool appends = written.substr(0, equals).ends_with('+');
  Assignment result{written.substr(0, equals - (appends ? 1 : 0))};
  const auto value = written.substr(equals + 1);
  result.array = value.starts_with('(') && value.ends_with(')');
  if (result.array) {
    result.value.items = expand(context, *node.script, value.substr(1, value.size() - 2), Reading::arguments, input);
    for (const auto& item : result.value.items) {
      result.value.taint |= item.taint;
      if (item.text.starts_with('[')) context.report("runtime_value", item.text);
    }
  } else {
    result.value = Data::of(expand_one(context, *node.script, value, Reading::value, input));
  }
  if (appends) {
    auto joined = variable_value(context, result.name);
    joined.taint |= result.value.taint;
    const bool known = joined.text && result.value.text;
    result.value = {.taint = joined.taint,
                    .text = known ? std::optional(*joined.text + *result.value.text) : std::nullopt};
  }
  return result;
}

void apply(Context& context, Assignment assignment, bool exported) {
  set_variable(context, assignment.name, std::move(assignment.value), exported);
  const auto variable = context.variables.find(assignment.name);
  if (assignment.array && variable != context.variables.end()) variable->second.array = true;
}

// A word after `export` or `unset` that the grammar did not read as an assignment.
void declare_word(Context& context, std::string_view keyword, const Word& word) {
  if (word.known && word.text.starts_with('-')) {
    if (word.text == "-p") return context.report("secret_read", keyword);
    if (!listed("-a -v --", word.text)) context.report("shell_environment", std::string(keyword) + " " + word.text);
  } else if (keyword == "export" && is_name(word.text)) {
    set_variable(context, word.text, variable_value(context, word.text), true);
  } else if (keyword == "unset" && is_name(word.text)) {
    set_variable(context, word.text, Data::nothing(), false);
    context.variables[word.text].unset = true;
    if (context.functions.contains(word.text)) context.report("shell_environment", word.text);
  } else {
    const auto name = std::string_view(word.text).substr(0, word.text.find('='));
    set_variable(context, name, {.taint = word.taint}, keyword == "export");
    if (keyword == "readonly" && is_name(name)) context.variables.find(name)->second.read_only = true;
  }
}

Data run_declaration(Context& context, const Node& node, const Data& input) {
  const auto keyword = node.children.front().text();
  if (node.children.size() == 1) context.report("secret_read", keyword);
  // All values are expanded before any is assigned.
  std::vector<Assignment> assignments;
  for (const auto& child : std::span(node.children).subspan(1)) {
    if (std::prev(&child)->end == child.begin) context.ambiguous();
    if (child.kind == Syntax::assignment) {
      assignments.push_back(read_assignment(context, child, input));
      continue;
    }
    for (const auto& word : expand(context, *node.script, child.text(), Reading::arguments, input)) {
      declare_word(context, keyword, word);
    }
  }
  const bool in_function = keyword == "local" && context.spend(context.functions.size()) &&
                           std::ranges::any_of(context.functions, [](const auto& f) { return f.second.running; });
  for (auto& assignment : assignments) {
    const std::string name(assignment.name);
    if (keyword == "local" && !in_function) assignment.value = {.taint = assignment.value.taint};
    apply(context, std::move(assignment), keyword == "export");
    if (keyword == "readonly") context.variables[name].read_only = true;
  }
  return {};
}

// The words of a command, read in stretches between its redirections.
std::vector<Word> read_words(Context& context, const Node& node, const Data& input) {
  std::vector<Word> words;
  const auto is_word = [](const Node& part) { return !part.is_redirect() && part.kind != Syntax::assignment; };
  const auto end = node.children.end();
  for (auto first = std::find_if(node.children.begin(), end, is_word); first != end;) {
    const auto past = std::find_if_not(first, end, is_word);
    auto more = expand(context, *node.script, text_between(*first, *std::prev(past)), Reading::arguments, input);
    if (words.empty()) {
      words = std::move(more);
    } else {
      std::ranges::move(more, std::back_inserter(words));
    }
    first = std::find_if(past, end, is_word);
  }
  return words;
}

}  // namespace

Data run_assignments(Context& context, const Node& node, const Data& input) {
  if (node.kind == Syntax::declaration) return run_declaration(context, node, input);
  for (const auto& part : node.kind == Syntax::assignment ? std::span(&node, 1) : std::span(node.children)) {
    apply(context, read_assignment(context, part, input), false);
  }
  return Data::nothing();
}

Data run_command(Context& context, const Node& node, const Data& input, const Redirects& redirects) {
  Redirects all;
  for (const auto& child : node.children) {
    if (child.is_redirect()) all.push_back(&child);
  }
  all.insert(all.end(), redirects.begin(), redirects.end());
  Redirection redirection(context, all, input);
  auto words = read_words(context, node, input);
  if (!words.empty() && ends_with_descriptor(node)) words.pop_back();
  std::ranges::move(redirection.arguments, std::back_inserter(words));

  std::optional<Branch> temporary;
  const bool reads_fields = !words.empty() && words[0].text == "read";
  for (const auto& child : node.children) {
    if (child.kind != Syntax::assignment) continue;
    auto assignment = read_assignment(context, child, input);
    if (reads_fields && assignment.name == "IFS" && assignment.value.empty()) continue;
    if (!temporary) temporary.emplace(context);
    apply(context, std::move(assignment), true);
  }
  if (words.empty()) return redirection.finish(Data::nothing());
  if (context.functions.contains(words[0].text)) {
    return redirection.finish(run_function(context, words[0].text, Words(words).subspan(1), redirection.input()));
  }
  return redirection.finish(run_program(context, words, redirection.input()));
}

void run_test(Context& context, const Node& node, const Data& input) {
  const auto written = node.text();
  if (written.starts_with("((")) return context.ambiguous();
  const bool doubled = written.starts_with("[[");
  // A POSIX shell has no `[[`, and would take these for a pipe or a redirection.
  if (doubled && written.find_first_of("|>\n") != std::string_view::npos) context.ambiguous();
  const auto words = expand(context, *node.script, written, doubled ? Reading::condition : Reading::arguments, input);
  if (words.size() < 2 || words.front().text != (doubled ? "[[" : "[") || words.back().text != (doubled ? "]]" : "]")) {
    return context.ambiguous();
  }
  for (std::size_t i = 1; doubled && i + 1 < words.size(); ++i) {
    if (words[i].text == "]]") context.ambiguous();
    if (!listed("-eq -ne -lt -le -gt -ge", words[i].text)) continue;
    check_arithmetic(context, words[i - 1]);
    check_arithmetic(context, words[i + 1]);
  }
  run_builtin(context, "test", Words(words).subspan(1), input);
}

}  // namespace mcpgate::policy::shell
