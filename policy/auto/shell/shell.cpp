#include "policy/auto/shell/shell.hpp"

#include <algorithm>

#include "policy/auto/shell/program.hpp"
#include "policy/auto/shell/script.hpp"
#include "policy/auto/shell/variables.hpp"

namespace mcpgate::policy {
namespace {

using namespace shell;

// A function stays defined in the host's shell, so it is judged even if this script never calls it.
void run_uncalled_functions(Context& context) {
  const std::vector<Word> arguments{{.text = "$@", .known = false, .splits = true}};
  for (const auto& [name, function] : context.functions) {
    if (!function.called) run_function(context, name, arguments, {});
  }
}

// What `sed`, `printf` and their like put into a file stands somewhere in the script.
void read_filled_files(Context& context, std::string script) {
  if (context.filled.empty()) return;
  for (auto at = script.find("\\n"); at != npos; at = script.find("\\n", at)) script.replace(at, 2, " \n");
  std::set<std::string, std::less<>> done;
  for (const Location& at : context.filled) {
    if (done.insert(at.path).second && context.spend(script.size()))
      note_content(at, {.text = script, .loose = true}, context.settings, context.place, context.analysis);
  }
}

void conclude(Context& context, std::size_t first_finding) {
  conclude_footprint(context.analysis.footprint);
  // Descriptors and named pipes connect commands in more ways than are followed.
  if (context.has_channels && context.runs_unseen_input && context.seen.remote)
    context.report("download_and_run", "a shell or an interpreter");
  auto& findings = context.analysis.findings;
  if (findings.size() == first_finding) {
    context.analysis.effects |= Effect::read;
    findings.push_back(
        {hazard_named("shell_read").id, Risk::harmless, Effect::read, "runs a command that only reads", "read"});
  }
}

}  // namespace

void analyse_shell(std::string_view command, const AutoSettings& settings, const Place& place, Analysis& analysis) {
  const auto first_finding = analysis.findings.size();
  const SpareBudget spare(analysis, command.size());
  Context context(settings, place, analysis);
  context.hides_failures = command.find_first_of(";|\n!(") != npos || command.contains("2>") || command.contains("&>");
  run_script(context, command, Data::nothing());
  run_uncalled_functions(context);
  read_filled_files(context, std::string(command));
  conclude(context, first_finding);
}

void analyse_argv(std::span<const std::string> argv, const AutoSettings& settings, const Place& place,
                  Analysis& analysis) {
  const auto first_finding = analysis.findings.size();
  std::vector<Word> words;
  std::string line;
  for (const auto& argument : argv) {
    words.push_back({.text = argument});
    line.append(argument).append(" ");
  }
  const SpareBudget spare(analysis, line.size());
  Context context(settings, place, analysis);
  context.hides_failures = true;
  if (argv.empty() || std::ranges::any_of(argv, [](const auto& argument) { return argument.contains('\0'); })) {
    context.unparsed("is empty or holds control characters");
  } else {
    run_program(context, words, Data::nothing());
  }
  read_filled_files(context, std::move(line));
  conclude(context, first_finding);
}

}  // namespace mcpgate::policy
