#include "policy/auto/path_text.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/shell/languages.hpp"
#include "policy/auto/shell/program.hpp"
#include "policy/auto/shell/script.hpp"
#include "policy/auto/shell/variables.hpp"
#include "policy/auto/shell/words.hpp"

namespace mcpgate::policy::shell {
namespace {

using text::listed;

Words skip_options(Words arguments, std::string_view harmless) {
  while (!arguments.empty() && listed(harmless, arguments[0].text)) arguments = arguments.subspan(1);
  return arguments;
}

Taint taint_of(Words words) {
  Taint taint;
  for (const auto& word : words) taint |= word.taint;
  return taint;
}

bool is_literal(const Word& word) { return word.known && !word.found && !word.glob; }

// Shells differ over which escapes they print as they are, and numeric ones can hide a command.
Data printed(std::string text, Taint taint) {
  if (!text.contains('\\')) return {.taint = taint, .text = std::move(text)};
  taint.decoded |= text.contains("\\x") || text.contains("\\0") || text.contains("\\1");
  return {.taint = taint};
}

Data run_echo(Words arguments) {
  arguments = skip_options(arguments, "-n -e -E -ne -en");
  const auto taint = taint_of(arguments);
  if (!std::ranges::all_of(arguments, is_literal)) {
    const bool names = std::ranges::all_of(arguments, [](const Word& word) { return word.glob || word.found; });
    return names && arguments.size() == 1 ? Data::of(arguments[0]) : Data{.taint = taint};
  }
  std::string line;
  for (const auto& word : arguments) line.append(&word == arguments.data() ? "" : " ").append(word.text);
  return printed(line + "\n", taint);
}

Data run_printf(Context& context, Words arguments) {
  const auto taint = taint_of(arguments);
  if (arguments.empty()) return {};
  // Both -v and %n assign to a variable.
  const auto& format = arguments[0];
  if (format.text.starts_with("-v") || format.may_be_option() || format.text.contains("%n")) {
    context.report(hazard_named("unknown_option"), "printf", {format.text});
    if (arguments.size() > 1) set_variable(context, arguments[1].text, {.taint = taint}, false);
  }
  if (!std::ranges::all_of(arguments, is_literal)) return {.taint = taint};
  std::string line = format.text;
  const bool newline = line.ends_with("\\n");
  if (newline) line.resize(line.size() - 2);
  if (arguments.size() == 2 && (line == "%s" || line == "%b"))
    return printed(arguments[1].text + (newline ? "\n" : ""), taint);
  auto output = printed(line + (newline ? "\n" : ""), taint);
  if (line.contains('%') || line.starts_with('-')) output.text.reset();
  return output;
}

void run_cd(Context& context, std::string_view name, Words arguments) {
  arguments = skip_options(arguments, "-L -P --");
  const bool returns = name == "popd" || (name == "pushd" && arguments.empty());
  const Word folder = returns ? Word{.text = "-"} : arguments.empty() ? Word{.text = "~"} : arguments[0];
  if (!folder.known || arguments.size() > 1 || (folder.text.size() > 1 && folder.text.find_first_of("-+") == 0)) {
    context.report("runtime_value", folder.text);
  }
  const auto before = context.folders;
  context.change_folder(folder);
  if (folder.text == "-" || folder.text.empty()) context.add_folders(before);
  if (locate(folder.text, context.settings, context.place).secret) context.touch(folder, Effect::read);
}

void run_read(Context& context, std::string_view name, Words arguments, const Data& input) {
  std::vector<std::string_view> names;
  bool whole_lines = name == "read";
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& word = arguments[i];
    if (!word.known) context.report("runtime_value", word.text);
    if (!word.text.starts_with('-')) {
      names.push_back(word.text);
    } else if (name == "read" && listed("-d -rd -p -rp -t -n -N -u", word.text)) {
      ++i;
      whole_lines = whole_lines && (i >= arguments.size() || arguments[i].text.empty());
      if (!whole_lines && listed("-t -n -N -u", word.text))
        context.report(hazard_named("unknown_option"), name, {word.text});
    } else if (!listed("-r -s -t", word.text)) {
      context.report(hazard_named("unknown_option"), name, {word.text});
    }
  }
  const bool single = whole_lines && names.size() == 1;
  for (const auto variable : names) {
    set_variable(context, variable, {.taint = input.taint, .items = single ? input.items : std::vector<Word>{}}, false);
  }
}

void run_set(Context& context, std::string_view name, Words arguments) {
  if (name == "set" && arguments.empty()) return context.report("secret_read", name);
  for (const auto& word : arguments) {
    const bool letters = word.text.find_first_of("-+") == 0 && word.text.find_first_not_of("euxvo", 1) == npos;
    if (letters || listed("pipefail errexit nounset xtrace verbose", word.text)) continue;
    context.report(word.text == "history" ? "guard_off" : "shell_environment", std::string(name) + " " + word.text);
    return forget_arguments(context);
  }
}

// `-v name[...]` evaluates the subscript.
void run_condition(Context& context, Words arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& word = arguments[i];
    const bool names_variable = i > 0 && listed("-v -R", arguments[i - 1].text);
    if ((names_variable && !is_name(word.text)) || (word.splits && (word.taint.remote || word.taint.decoded))) {
      context.report("runtime_value", word.text);
    }
  }
}

// `eval`, `source` and `trap` run code in this very shell.
Data run_here(Context& context, std::string_view name, Words arguments, const Data& input) {
  arguments = skip_options(arguments, "--");
  if (arguments.empty()) return {};
  std::optional<Data> code = Data::nothing();
  std::string written;
  if (name == "source" || name == ".") {
    code = run_file(context, name, arguments[0], input, arguments.subspan(1));
  } else {
    const auto words = name == "trap" ? arguments.first(1) : arguments;
    for (const auto& word : words) written.append(word.text).append(" ");
    const bool certain = std::ranges::all_of(words, is_literal);
    code = {.taint = taint_of(words), .text = certain ? std::optional(written) : std::nullopt};
  }
  // A trap runs later, when variables and the folder may differ.
  if (name == "trap") context.report("shell_environment", name);
  const auto certain = code ? admit_code(context, name, *code) : std::nullopt;
  if (certain && name != "trap") return run_script(context, *certain, input.remainder());
  run_for_severity(context, written);
  return {.taint = input.taint};
}

Data run_mktemp(Context& context, Words arguments) {
  const Word made{.text = "/tmp/tmp.XXXXXX", .found = true};
  const auto rest = skip_options(arguments, "-d -q -t --directory");
  const bool temporary = rest.empty() || (rest.size() == 1 && is_literal(rest[0]) && !rest[0].text.contains("..") &&
                                          text::any_glob_matches("/tmp/*XXX*", rest[0].text));
  if (!temporary) context.report("shell_change", "mktemp");
  if (temporary && context.place.local) context.analysis.footprint.mark(made.text, trace::made_folder);
  return {.items = {made}};
}

void run_alias(Context& context, Words arguments) {
  for (const auto& word : arguments) {
    const auto equals = word.text.find('=');
    if (equals != npos || !word.known) context.report("shell_environment", "alias " + word.text.substr(0, equals));
    if (equals != npos) run_for_severity(context, word.text.substr(equals + 1));
  }
}

}  // namespace

Data run_builtin(Context& context, std::string_view name, Words arguments, const Data& input) {
  if (name == "find" || name == "gfind") return run_find(context, arguments);
  if (name == "echo") return run_echo(arguments);
  if (name == "printf") return run_printf(context, arguments);
  if (listed("eval source . trap", name)) return run_here(context, name, arguments, input);
  if (name == "pwd") return {.items = {{.text = ".", .found = true}}};
  if (name == "mktemp") return run_mktemp(context, arguments);
  if (listed("cd pushd popd", name)) {
    run_cd(context, name, arguments);
  } else if (listed("read mapfile readarray", name)) {
    run_read(context, name, arguments, input);
  } else if (listed("test [", name)) {
    run_condition(context, arguments);
  } else if (name == "set") {
    run_set(context, name, arguments);
  } else if (name == "shift") {
    forget_arguments(context);
  } else if (name == "alias") {
    run_alias(context, arguments);
  } else {
    return run_shell(context, name, arguments, input);
  }
  return name == "alias" || name == "set" ? Data{} : Data::nothing();
}

}  // namespace mcpgate::policy::shell
