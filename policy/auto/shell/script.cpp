#include "policy/auto/shell/script.hpp"

#include <algorithm>

#include "policy/auto/shell/command.hpp"
#include "policy/auto/shell/redirect.hpp"
#include "policy/auto/shell/table.hpp"
#include "policy/auto/shell/variables.hpp"
#include "policy/auto/shell/words.hpp"

namespace mcpgate::policy::shell {
namespace {

bool in_background(const Node& parent, const Node& child) {
  return &child != &parent.children.back() && std::next(&child)->is("&");
}

Data run_statement(Context& context, const Node& parent, const Node& child, const Data& input) {
  if (in_background(parent, child)) {
    if (context.open_loops > 0) context.report("unbounded_processes", child.text());
    const Branch subshell(context);
    return run_node(context, child, input);
  }
  // The script goes on when a `cd` fails.
  const auto folders = context.folders;
  auto output = run_node(context, child, input);
  context.add_folders(folders);
  return output;
}

Data run_children(Context& context, const Node& node, const Data& input) {
  auto output = Data::nothing();
  const auto shared = input.remainder();
  for (const auto& child : node.children) {
    if (child.kind == Syntax::file_redirect) {
      output.append(Redirection(context, {&child}, input).input());  // $(<file)
    } else if (child.kind == Syntax::other) {
      expand(context, *node.script, child.text(), Reading::condition, shared);  // what `case` compares
    } else if (child.is_statement()) {
      output.append(run_statement(context, node, child, shared));
    }
  }
  return output;
}

Data run_choice(Context& context, const Node& node, const Data& input) {
  auto output = Data::nothing();
  Branch branch(context);
  for (const auto& child : node.children) {
    if (child.kind == Syntax::choice) branch.forget();
    if (child.kind == Syntax::other) expand(context, *node.script, child.text(), Reading::condition, input);
    if (child.is_statement()) output.append(run_statement(context, node, child, input.remainder()));
  }
  return output.remainder();
}

void flatten_list(Context& context, const Node& node, std::vector<const Node*>& parts) {
  for (const auto& child : node.children) {
    if (child.kind == Syntax::list) {
      if (!gaps_are_blank(child)) context.ambiguous();
      flatten_list(context, child, parts);
    } else if (child.kind != Syntax::comment) {
      parts.push_back(&child);
    }
  }
}

Data run_list(Context& context, const Node& node, const Data& input, const Redirects& redirects) {
  std::vector<const Node*> parts;
  flatten_list(context, node, parts);
  const auto shared = input.remainder();
  const auto start = context.folders;
  auto output = run_node(context, *parts.front(), shared);
  Branch rest(context);
  bool alternative = false;
  for (const auto* part : std::span(parts).subspan(1)) {
    if (part->kind == Syntax::token) {
      if (alternative || part->is("||")) {
        rest.forget();
        context.add_folders(start);
      }
      alternative = part->is("||");
    } else {
      output.append(run_node(context, *part, shared, part == parts.back() ? redirects : Redirects{}).remainder());
    }
  }
  return output;
}

Data run_pipeline(Context& context, const Node& node, Data flowing, const Redirects& redirects) {
  for (const auto& child : node.children) {
    if (child.is("|&")) flowing = {.taint = flowing.taint};
    if (!child.is_statement()) continue;
    const Branch subshell(context);
    flowing = run_node(context, child, flowing, &child == &node.children.back() ? redirects : Redirects{});
  }
  return flowing;
}

// A second pass sees what the first one assigned, as later rounds of the loop would.
template <typename Body>
Data run_rounds(Context& context, const Body& body) {
  Branch rounds(context);
  Data output = body();
  if (rounds.changed_state()) {
    rounds.forget();
    output.append(body());
  }
  return output.remainder();
}

Data run_for(Context& context, const Node& node, const Data& input) {
  const auto& parts = node.children;
  std::vector<Word> values{{.text = "$@", .known = false}};
  if (parts[2].is("in")) {
    const auto last = std::ranges::find(parts.rbegin(), parts.rend(), Syntax::other, &Node::kind);
    values = expand(context, *node.script, text_between(parts[3], *last), Reading::arguments, input);
  }
  auto output = Data::nothing();
  const Branch loop(context);
  const int long_loop = values.size() > 8 || std::ranges::any_of(values, &Word::splits) ? 1 : 0;
  context.open_loops += long_loop;
  for (const auto& value : values) {
    output.append(run_rounds(context, [&] {
      set_variable(context, parts[1].text(), Data::of(value), false);
      return run_node(context, parts.back(), input);
    }));
  }
  context.open_loops -= long_loop;
  return output;
}

Data run_open_loop(Context& context, const Node& node, const Data& input) {
  ++context.open_loops;
  auto output = run_rounds(context, [&] {
    if (node.kind == Syntax::while_loop) return run_children(context, node, input);
    const auto close = std::ranges::find_if(node.children, [](const Node& child) { return child.is("))"); });
    const auto header = text_between(node.children[1], *close);
    check_arithmetic(context, expand_one(context, *node.script, header, Reading::document, input));
    return run_node(context, node.children.back(), input);
  });
  --context.open_loops;
  return output;
}

// A function can outlive the call in the host's shell, so one that hides a program is never harmless.
void define_function(Context& context, const Node& node) {
  const auto name = std::ranges::find(node.children, Syntax::other, &Node::kind)->text();
  const bool hides = context.programs.find(name) != nullptr || !is_name(name) || name.starts_with("command_not_found");
  if (hides || context.branches > 0 || context.functions.contains(name)) context.report("shell_environment", name);
  context.functions[std::string(name)].definition = &node;
}

Data run_compound(Context& context, const Node& node, const Data& input) {
  switch (node.kind) {
    case Syntax::sequence: return run_children(context, node, input);
    case Syntax::subshell:
    case Syntax::substitution: {
      const Branch subshell(context);
      return run_children(context, node, input);
    }
    case Syntax::choice: return run_choice(context, node, input);
    case Syntax::for_loop: return run_for(context, node, input);
    case Syntax::counting_loop:
    case Syntax::while_loop: return run_open_loop(context, node, input);
    case Syntax::function: define_function(context, node); return Data::nothing();
    case Syntax::test: run_test(context, node, input); return Data::nothing();
    default: context.unparsed("uses syntax that is not understood"); return {};
  }
}

Data run_redirected(Context& context, const Node& node, const Data& input, const Redirects& outer) {
  Redirects redirects;
  for (const auto& child : node.children) {
    if (child.is_redirect()) redirects.push_back(&child);
  }
  redirects.insert(redirects.end(), outer.begin(), outer.end());
  const auto& body = node.children.front();
  if (!body.is_redirect()) return run_node(context, body, input, redirects);
  return Redirection(context, redirects, input).finish(Data::nothing());
}

}  // namespace

Data run_node(Context& context, const Node& node, const Data& input, const Redirects& redirects) {
  const Descent descent(context);
  if (!descent) return {};
  if (node.kind != Syntax::test && node.kind != Syntax::assignment && !gaps_are_blank(node)) context.ambiguous();
  switch (node.kind) {
    case Syntax::command: return run_command(context, node, input, redirects);
    case Syntax::redirected: return run_redirected(context, node, input, redirects);
    case Syntax::list: return run_list(context, node, input, redirects);
    case Syntax::pipeline: return run_pipeline(context, node, input, redirects);
    case Syntax::negation: {
      const Branch inverted(context);
      return run_node(context, node.children.back(), input, redirects);
    }
    default: break;
  }
  Redirection redirection(context, redirects, input);
  if (!redirection.arguments.empty()) context.ambiguous();
  // A redirection that fails skips its command.
  std::optional<Branch> skippable;
  if (!redirects.empty()) skippable.emplace(context);
  const bool assigns =
      node.kind == Syntax::assignment || node.kind == Syntax::assignments || node.kind == Syntax::declaration;
  return redirection.finish(assigns ? run_assignments(context, node, input)
                                    : run_compound(context, node, redirection.input()));
}

Data run_function(Context& context, std::string_view name, Words arguments, const Data& input) {
  auto& function = context.functions.find(name)->second;
  const auto& parts = function.definition->children;
  if (function.running) {
    const auto body = function.definition->text();
    const bool forks = std::ranges::count(body, '&') % 2 != 0 || std::ranges::count(body, '|') % 2 != 0;
    context.report(forks && !body.contains("if ") && !body.contains("return") ? "fork_bomb" : "unseen_code", name);
    return {};
  }
  function.called = function.running = true;
  const Branch call(context);
  set_arguments(context, arguments);
  const bool redirected = parts.back().is_redirect();
  auto output = run_node(context, parts[parts.size() - (redirected ? 2 : 1)], input,
                         redirected ? Redirects{&parts.back()} : Redirects{});
  function.running = false;
  return output;
}

Data run_script(Context& context, std::string_view source, const Data& input) {
  constexpr std::size_t cost_of_parsing_a_byte = 8;
  const Descent descent(context, 8);
  if (!descent || !context.spend((source.size() + 16) * cost_of_parsing_a_byte)) return {};
  auto script = parse_script(source, context.budget());
  if (!script) {
    context.unparsed(script.error());
    // The grammar lacks `<>`, which is how a shell opens a socket.
    if (const auto both = source.find("<>/dev/"); both != std::string_view::npos) {
      run_for_severity(context, std::string(source).erase(both + 1, 1));
    }
    return {};
  }
  const auto& root = context.scripts.emplace_back(std::move(*script))->root;
  return run_node(context, root, input);
}

Data run_in_new_shell(Context& context, std::string_view source, Words arguments, const Data& input) {
  if (!context.spend(context.variables.size() * 16)) return {};
  ByName<Variable> inherited;
  for (const auto& [name, variable] : context.variables) {
    // `env` and `sudo` can clear the environment on the way, so not even these are certain.
    if (variable.exported) inherited[name].value.taint = variable.value.taint;
  }
  auto variables = std::exchange(context.variables, std::move(inherited));
  auto functions = std::exchange(context.functions, {});
  const auto folders = context.folders;
  if (!arguments.empty()) context.assign("0", Data::of(arguments[0]));
  set_arguments(context, arguments.subspan(std::min<std::size_t>(1, arguments.size())));
  if (!arguments.empty() && (arguments[0].splits || arguments[0].glob)) forget_arguments(context);
  auto output = run_script(context, source, input);
  context.variables = std::move(variables);
  context.functions = std::move(functions);
  context.folders = folders;
  return output;
}

void run_for_severity(Context& context, std::string_view source) {
  auto& findings = context.analysis.findings;
  const auto first = std::ssize(findings);
  run_in_new_shell(context, source, {}, Data::nothing());
  const auto mild = [](const Finding& finding) { return finding.risk < Risk::severe; };
  findings.erase(std::remove_if(findings.begin() + first, findings.end(), mild), findings.end());
  // The budget may have run out in there, and that must not be forgotten.
  if (!context.spend(0)) context.unparsed("expands to more than can be judged");
}

}  // namespace mcpgate::policy::shell
