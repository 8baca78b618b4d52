#include "policy/auto/shell/variables.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/containment.hpp"
#include "policy/auto/shell/script.hpp"

namespace mcpgate::policy::shell {
namespace {

using text::any_glob_matches;
using text::listed;

constexpr std::string_view tame_variables =
    "? $ # ! USER LOGNAME UID EUID HOSTNAME PPID BASHPID RANDOM SECONDS LINENO COLUMNS LINES EPOCHSECONDS";
// The shell sets these itself, whatever was assigned.
constexpr std::string_view volatile_variables = "_ OLDPWD OPTARG REPLY BASH* FUNCNAME PIPESTATUS DIRSTACK MAPFILE";

// `PYTHONPATH=src` only points at more of the project's code.
bool names_own_folders(Context& context, const Data& value) {
  const auto written = value.text                                        ? *value.text
                       : value.items.size() == 1 && value.items[0].known ? value.items[0].text
                                                                         : "";
  const auto folders = text::split(written, ":");
  return !folders.empty() && std::ranges::all_of(folders, [&](std::string_view folder) {
    const auto places = context.locations(folder);
    return !places.empty() &&
           std::ranges::all_of(places, [](const Location& at) { return at.zone == Zone::workspace || at.scratch; });
  });
}

void judge_setting(Context& context, std::string_view name, const Data& value, bool exported) {
  const Lists& lists = context.lists();
  const auto key = text::lower(name);
  const bool capitals = key != name || listed("path cdpath fpath", key) || key.ends_with("_proxy");
  const bool controls =
      ((capitals || exported) && lists.shell_variables.has(key)) || (exported && lists.program_variables.has(key));
  // NODE_ENV only chooses how to build. The others choose a database, too.
  const bool goes_live = exported && key != "node_env" && any_glob_matches("*env *environment *stage", key) &&
                         value.text && any_glob_matches("prod* stag* live", *value.text);
  if (goes_live) return context.report("shell_environment", name);
  if (!controls || lists.plain_variables.has(key)) return;
  if (lists.folder_variables.has(key) && names_own_folders(context, value)) {
    return report_run(
        context,
        {.hazard = &hazard_named("project_code"), .name = std::string(name) + "=…", .invoked = std::string(name)});
  }
  if (value.text && key.ends_with("editor") && listed("true :", *value.text)) return;
  const auto is_plain = [&](std::string_view flag) { return lists.plain_flags.has(text::lower(flag)); };
  if (value.text && lists.flag_variables.has(key) && std::ranges::all_of(text::split(*value.text), is_plain)) return;
  if (key.ends_with("pager") && (value.empty() || value.text == "cat")) return;
  const bool no_history = key.starts_with("hist") && (value.empty() || value.text == "/dev/null" || value.text == "0");
  context.report(no_history ? "guard_off" : "shell_environment", name);
  if (value.text && any_glob_matches("*pager *editor visual *command *askpass *_diff lessopen browser", key)) {
    run_for_severity(context, *value.text);
  }
}

// `${name:-word}` and its relatives.
Data value_with_default(Context& context, std::string_view name, std::string_view operation, Data value) {
  const bool colon = operation.starts_with(':');
  operation.remove_prefix(colon ? 1 : 0);
  const auto variable = context.variables.find(name);
  const bool missing = variable != context.variables.end() && (variable->second.unset || (colon && value.empty()));
  const auto word = operation.substr(1);
  if (operation[0] == '?') return value;
  if (operation[0] == '=') set_variable(context, name, {.taint = value.taint}, false);
  if (word.find_first_of("$\\\"'") != std::string_view::npos || !value.text) return {.taint = value.taint};
  if (missing == (operation[0] != '+')) return {.text = std::string(word)};
  return operation[0] == '+' ? Data::nothing() : value;
}

}  // namespace

std::size_t name_length(std::string_view text) {
  const auto end =
      std::ranges::find_if(text, [](unsigned char c) { return c != '_' && (c > 127 || std::isalnum(c) == 0); });
  return end - text.begin();
}

bool is_name(std::string_view text) {
  return !text.empty() && name_length(text) == text.size() && std::isdigit(text[0]) == 0;
}

Data variable_value(Context& context, std::string_view name) {
  if (listed(tame_variables, name) && !context.variables.contains(name)) return {.tame = true};
  if (any_glob_matches(volatile_variables, name)) return {};
  if (const auto found = context.variables.find(name); found != context.variables.end()) {
    return found->second.array ? Data{.taint = found->second.value.taint} : context.copy(found->second.value);
  }
  if (name == "HOME") return {.text = "~"};
  if (name == "PWD") return {.items = {{.text = ".", .found = true}}};
  if (name == "TMPDIR") return {.text = "/tmp"};
  const auto key = text::lower(name);
  // In `PYTHONPATH=src:$PYTHONPATH`, what was there adds nothing new.
  if (key.ends_with("path") && context.lists().folder_variables.has(key)) return {.text = "."};
  if (!context.lists().secret_variables.has(key)) return {};
  context.report("secret_read", "$" + std::string(name));
  return {.taint = {.secret = true}};
}

Data parameter_value(Context& context, std::string_view body) {
  const bool length = body.size() > 1 && body[0] == '#';
  if (length) body.remove_prefix(1);
  const auto name = body.substr(0, std::max<std::size_t>(name_length(body), 1));
  auto operation = body.substr(name.size());
  if (name == "!" && !operation.empty()) context.report("runtime_value", body);
  if (const auto array = context.variables.find(name); operation == "[@]" && array != context.variables.end()) {
    return length ? Data{.tame = true} : context.copy(array->second.value);
  }
  if (operation.starts_with('[')) {
    const auto close = std::min(operation.find(']'), operation.size() - 1);
    if (operation != "[@]") check_arithmetic(context, {.text = std::string(operation.substr(1, close - 1))});
    if (close + 1 < operation.size()) context.report("runtime_value", body);
    return {.taint = variable_value(context, name).taint, .tame = length};
  }
  if (length && operation.empty()) return {.tame = true};
  auto value = variable_value(context, name);
  if (operation.empty()) return value;
  if (operation.substr(operation.starts_with(':') ? 1 : 0).find_first_of("-=+?") == 0) {
    return value_with_default(context, name, operation, std::move(value));
  }
  if (operation[0] == ':') {
    check_arithmetic(context, {.text = std::string(operation.substr(1))});
  } else if (!std::string_view("#%/^,").contains(operation[0])) {
    context.report("runtime_value", body);
  }
  return {.taint = value.taint};
}

void set_variable(Context& context, std::string_view name, Data value, bool exported) {
  if (!is_name(name)) return context.report("runtime_value", name);
  const auto old = context.variables.find(name);
  exported = exported || (old != context.variables.end() && old->second.exported);
  judge_setting(context, name, value, exported);
  // The shell keeps some variables as integers, and evaluates what is assigned to them.
  if (listed("RANDOM SRANDOM SECONDS OPTIND LINENO UID EUID PPID", name)) context.report("shell_environment", name);
  context.assign(name, std::move(value));
  context.variables.find(name)->second.exported = exported;
}

void set_arguments(Context& context, Words arguments) {
  Data all = arguments.empty() ? Data::nothing() : Data{.items = {arguments.begin(), arguments.end()}};
  for (const auto& word : arguments) all.taint |= word.taint;
  bool counted = true;
  for (std::size_t i = 0; i < 9; ++i) {
    const auto value = i < arguments.size() ? Data::of(arguments[i]) : Data::nothing();
    context.assign(std::to_string(i + 1), counted ? value : Data{.taint = all.taint});
    counted = counted && (i >= arguments.size() || !(arguments[i].splits || arguments[i].glob));
  }
  context.assign("*", {.taint = all.taint});
  context.assign("@", std::move(all));
}

void forget_arguments(Context& context) {
  const auto taint = variable_value(context, "@").taint;
  for (const auto name : text::split("1 2 3 4 5 6 7 8 9 @ *")) context.assign(name, {.taint = taint});
}

void check_arithmetic(Context& context, const Word& expression) {
  std::string_view rest = expression.text;
  bool plain = expression.known && !expression.found && rest.find_first_of("[`\"'\\") == std::string_view::npos;
  const bool assigns = rest.contains('=') || rest.contains("++") || rest.contains("--");
  while (plain && !rest.empty()) {
    const auto name = rest.substr(0, name_length(rest));
    const bool positional = rest[0] == '$' && !is_name(rest.substr(1, 1));
    rest.remove_prefix(std::max<std::size_t>(name.size(), 1));
    if (positional) plain = false;
    if (!is_name(name)) continue;
    const auto variable = context.variables.find(name);
    plain = variable == context.variables.end() ? !any_glob_matches(volatile_variables, name)
                                                : is_number(variable->second.value);
    if (plain && assigns) set_variable(context, name, {.tame = true}, false);
  }
  if (!plain) context.report("runtime_value", expression.text);
}

}  // namespace mcpgate::policy::shell
