#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/containment.hpp"
#include "policy/auto/shell/languages.hpp"
#include "policy/auto/shell/program.hpp"
#include "policy/auto/shell/script.hpp"
#include "policy/auto/shell/variables.hpp"

namespace mcpgate::policy::shell {
namespace {

using text::listed;

// The arguments that `xargs` makes of its input.
std::vector<Word> fed_arguments(const Invocation& call, const Data& input, bool whole_lines) {
  if (!call.has(Trait::alters_output) && !input.items.empty()) {
    auto items = input.items;
    for (auto& item : items) item.taint |= input.taint;
    return items;
  }
  if (input.tame) return {{.text = "0"}};
  if (call.has(Trait::alters_output) || !input.text || input.text->find_first_of("\\\"'") != npos) {
    return {{.text = "$INPUT", .taint = input.taint, .known = false, .splits = !whole_lines}};
  }
  const auto pieces = text::split(*input.text, whole_lines ? "\n" : " \t\n");
  std::vector<Word> words;
  words.reserve(pieces.size());
  // Several may be dealt out over several runs, so none is sure of its position.
  for (const auto piece : pieces)
    words.push_back({.text = std::string(piece), .taint = input.taint, .found = pieces.size() > 1});
  return words;
}

Data run_fed(Context& context, const Invocation& call, const Data& input) {
  const auto option = std::ranges::find(call.uses, Role::placeholder, &Use::role);
  const bool braces =
      call.name != "xargs" && std::ranges::any_of(call.rest, [](const Word& w) { return w.text.contains("{}"); });
  const std::string placeholder = option != call.uses.end() ? option->word.text : braces ? "{}" : "";
  // The command ends there, and more options follow.
  if (call.name != "xargs" && std::ranges::find(call.rest, ";", &Word::text) != call.rest.end())
    context.report("unknown_option", call.name);
  const auto items = fed_arguments(call, input, !placeholder.empty());
  if (placeholder.empty() || items.empty()) {
    std::vector<Word> words(call.rest.begin(), call.rest.end());
    words.insert(words.end(), items.begin(), items.end());
    return run_program(context, words, Data::nothing());
  }
  auto output = Data::nothing();
  for (const auto& item : items) output.append(run_with_item(context, call.rest, placeholder, item));
  return output;
}

Word joined(Words words) {
  Word all;
  for (const auto& word : words) {
    all.text.append(&word == words.data() ? "" : " ").append(word.text);
    all.taint |= word.taint;
    all.known = all.known && word.known;
    all.found = all.found || word.found || word.glob;
  }
  return all;
}

Data run_rest(Context& context, const Invocation& call, const Data& input) {
  auto words = call.rest;
  if (call.rest_role == Role::script_words) return run_shell_code(context, call.name, joined(words), {}, input);
  if (call.has(Trait::feeds_arguments)) return run_fed(context, call, input);
  if (call.rest_role == Role::module && !listed("pip json.tool", words[0].text)) {
    report_module(context, call.name, words, input);
    if (context.programs.find(words[0].text) == nullptr) return {.taint = input.taint};
  }
  for (; !words.empty() && words[0].text.contains('='); words = words.subspan(1)) {
    const auto equals = words[0].text.find('=');
    if (words[0].splits) context.report("runtime_value", words[0].text);
    set_variable(context, words[0].text.substr(0, equals),
                 Data::of(words[0].with_text(words[0].text.substr(equals + 1))), true);
  }
  if (!words.empty() && call.has(Trait::runs_scripts) && words[0].text.ends_with(".py")) {
    if (const auto code = run_file(context, call.name, words[0], input, words.subspan(1)))
      judge_inline(context, "python", *code);
    return {.taint = input.taint};
  }
  // `pdm run lint` names one of the project's tasks.
  const bool task = !words.empty() && call.has(Trait::runs_scripts) &&
                    context.programs.find(words[0].text) == nullptr &&
                    context.lists().local_task_words.has(words[0].text.substr(0, words[0].text.find_first_of(":-")));
  if (task) {
    report_module(context, call.name, words, input);
    return {.taint = input.taint};
  }
  if (!words.empty()) return run_program(context, words, input);
  context.report("secret_read", call.name);
  return {.taint = {.secret = true}};
}

struct ShellOptions {
  bool command = false;
  bool from_input = false;
  bool only_checks = false;
  bool switched_off = false;
};

// Leaves `arguments` at the first operand.
ShellOptions read_shell_options(Context& context, std::string_view name, Words& arguments) {
  ShellOptions options;
  const auto refuse = [&](const std::string& option) {
    context.report(hazard_named("unknown_option"), name, {option});
  };
  while (!arguments.empty() && arguments[0].text.find_first_of("-+") == 0) {
    const auto& option = arguments[0].text;
    arguments = arguments.subspan(1);
    if (option == "--" || option == "-") break;
    if (option.starts_with("--")) {
      if (!listed("--login --noprofile --norc --posix --verbose", option)) refuse(option);
      continue;
    }
    if (option.find_first_not_of("celuxvnsofo", 1) != npos) refuse(option);
    options.command |= option.contains('c');
    options.from_input |= option.contains('s');
    options.only_checks |= option.contains('n');
    options.switched_off |= option[0] == '+';
    for (auto values = std::ranges::count(text::lower(option), 'o'); values > 0 && !arguments.empty(); --values) {
      if (!listed("pipefail errexit nounset xtrace verbose posix", arguments[0].text)) refuse(arguments[0].text);
      arguments = arguments.subspan(1);
    }
  }
  return options;
}

}  // namespace

Data run_with_item(Context& context, Words command, std::string_view placeholder, const Word& item) {
  std::vector<Word> words(command.begin(), command.end());
  for (auto& word : words) {
    if (!context.spend(word.text.size() + 16)) return {};
    if (!word.text.contains(placeholder)) continue;
    std::string filled;
    for (std::size_t at = 0; at < word.text.size() && context.spend(1);) {
      const bool here =
          std::string_view(word.text).substr(at).starts_with(placeholder) && context.spend(item.text.size());
      filled += here ? std::string_view(item.text) : std::string_view(word.text).substr(at, 1);
      at += here ? placeholder.size() : 1;
    }
    const auto own = std::exchange(word, item.with_text(filled));
    word.taint |= own.taint;
    word.known = word.known && own.known;
    word.splits = own.splits;
  }
  return run_program(context, words, Data::nothing()).remainder();
}

Data run_wrapped(Context& context, const Invocation& call, const Data& input) {
  if (call.rest.empty()) {
    context.report("unknown_option", call.name);
    return {};
  }
  const Branch separate(context);
  const auto place = context.place;
  const auto folders = context.folders;
  if (call.has(Trait::runs_elsewhere)) {
    context.place = {.nesting = place.nesting};
    context.folders = {""};
  }
  auto output = run_rest(context, call, input);
  context.place = place;
  if (call.has(Trait::runs_elsewhere)) context.folders = folders;
  return output;
}

std::optional<std::string> admit_code(Context& context, std::string_view runner, const Data& code) {
  if (code.taint.remote || code.taint.decoded) {
    context.report(code.taint.remote ? "download_and_run" : "decode_and_run", runner);
  } else if (!code.text || code.empty()) {
    context.report("unseen_code", runner);
    context.runs_unseen_input = true;
  }
  return code.text;
}

Data run_shell_code(Context& context, std::string_view runner, const Word& code, Words arguments, const Data& input) {
  if (const auto certain = admit_code(context, runner, {.taint = code.taint, .text = certain_text(code)})) {
    return run_in_new_shell(context, *certain, arguments, input.remainder());
  }
  run_for_severity(context, code.text);
  return {.taint = code.taint};
}

std::optional<Data> run_file(Context& context, std::string_view runner, const Word& path, const Data& input,
                             Words arguments) {
  if (path.content) return *path.content;
  if (listed("- /dev/stdin /dev/fd/0 /proc/self/fd/0", path.text)) return input;
  if (path.text.contains("://")) return Data{.taint = {.remote = true}};
  if (path.text.starts_with("/dev/fd/") || path.text.starts_with("/proc/")) return Data{};
  const auto content = context.touch(path, Effect::read);
  if (content.taint.remote || content.taint.decoded) return Data{.taint = content.taint};
  if (content.text && (runner.ends_with("sh") || listed("source .", runner) || runner == "the shell")) {
    run_for_severity(context, *content.text);
  }
  report_script(context, runner, path, arguments, input);
  return std::nullopt;
}

Data run_shell(Context& context, std::string_view name, Words arguments, const Data& input) {
  if (arguments.size() == 1 && listed("--version --help", arguments[0].text)) return {};
  if (!listed("sh bash dash ash ksh mksh zsh", name)) context.report("unseen_code", name);
  const auto options = read_shell_options(context, name, arguments);
  if (options.only_checks && !options.switched_off && std::ranges::none_of(arguments, &Word::may_be_option)) {
    if (!arguments.empty() && !options.command) context.touch(arguments[0], Effect::read);
    return {};
  }
  if (options.command && !arguments.empty())
    return run_shell_code(context, name, arguments[0], arguments.subspan(1), input);
  const bool from_file = !arguments.empty() && !options.from_input;
  const auto code = from_file ? run_file(context, name, arguments[0], input, arguments.subspan(1)) : input;
  if (!code) return {.taint = input.taint};
  const auto certain = admit_code(context, name, *code);
  if (!certain) return {.taint = code->taint};
  if (arguments.size() > (from_file ? 1 : 0))
    context.report(hazard_named("unknown_option"), name, {arguments.back().text});
  return run_in_new_shell(context, *certain, {}, {.taint = input.taint});
}

}  // namespace mcpgate::policy::shell
