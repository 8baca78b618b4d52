#include "policy/auto/shell/containment.hpp"

#include <algorithm>
#include <array>

#include "policy/auto/path_text.hpp"
#include "policy/auto/project/code_reach.hpp"
#include "policy/auto/project/named_commands.hpp"
#include "policy/auto/project/traces.hpp"
#include "policy/auto/url.hpp"

namespace mcpgate::policy::shell {
namespace {

bool is_letter(char c) { return std::isalpha(c & 0xFF) != 0; }

// "publishToMaven", "db:migrate" and "push_image.sh" alike.
std::vector<std::string> words_of_task(std::string_view task) {
  constexpr std::size_t longest_task = 256;
  std::vector<std::string> words;
  char previous = 0;
  for (const char c : task.substr(0, longest_task)) {
    if (is_letter(c) && (!is_letter(previous) || (c <= 'Z' && previous >= 'a'))) words.emplace_back();
    if (is_letter(c)) words.back() += static_cast<char>(c | ' ');
    previous = c;
  }
  return words;
}

// `test_deploy.py` tests a deployment, but `test-and-deploy.sh` makes one.
bool is_test_file(const Lists& lists, std::string_view path) {
  const auto name = text::base_name(path);
  const auto words = words_of_task(name.substr(0, name.rfind('.')));
  const auto joins = [](const std::string& word) { return word == "and" || word == "then"; };
  return !words.empty() && std::ranges::none_of(words, joins) &&
         (lists.test_words.has(words.front()) || words.back() == "test" || words.back() == "spec");
}

struct OutwardTask {
  std::string act;  // empty: it is none
  std::vector<std::string> others;
};

OutwardTask outward_task(const Context& context, std::string_view task, bool installs_locally) {
  const Lists& lists = context.lists();
  const bool file = task.contains('.') && !task.contains(':');
  if (text::any_glob_matches("*=prod *=production *=staging *=live", task))
    return {"deploy", {std::string(task.substr(task.find('=') + 1))}};
  if (task.contains('-') && lists.outward_task_words.has(task) &&
      !lists.outward_task_words.has(task.substr(0, task.find('-'))))
    return {"deploy"};
  if ((task.starts_with("Test") && !task.contains("And")) || task.contains('=') || (file && is_test_file(lists, task)))
    return {};
  if (const auto* program = context.programs.find(task); program != nullptr && program->has(Trait::verb_decides))
    return {"run", {std::string(task)}};
  auto words = words_of_task(file ? text::base_name(task) : task);
  const auto in = [](const WordList& list) { return [&list](const std::string& word) { return list.has(word); }; };
  auto act = std::ranges::find_if(words, in(lists.outward_task_words));
  // "build:release" only builds.
  if (act == words.end() &&
      (std::ranges::none_of(words, in(lists.local_task_words)) || std::ranges::count(words, "and") > 0))
    act = std::ranges::find_if(words, in(lists.doubtful_task_words));
  if (act == words.end() || (installs_locally && *act == "install")) return {};
  OutwardTask outward{*act};
  for (auto word = words.begin(); word != words.end() - (file && words.size() > 1 ? 1 : 0); ++word) {
    if (word != act && !text::listed("to and the", *word)) outward.others.push_back(*word);
  }
  return outward;
}

// What a user would call it who asks for it, or forbids it.
std::string act_of_run(const ProjectRun& run) {
  if (!run.act.empty()) return std::string(run.act);
  if (run.hazard->id == "locked_install") return "install";
  if (run.hazard->id == "local_change") return "";
  for (const auto& word : words_of_task(run.invoked)) {
    if (text::listed("test tests runtests spec nextest", word)) return "test";
    if (text::listed("lint clippy vet typecheck", word)) return "lint";
    if (text::listed("build compile assemble", word)) return "build";
  }
  return run.invoked == "make" ? "build" : "run";
}

class RunJudge {
 public:
  RunJudge(Context& context, ProjectRun run)
      : context_(context), run_(std::move(run)), runs_code_(run_.hazard->effects.any_of(Effect::execute)) {}

  void report() && {
    if (context_.place.local) examine();
    const Hazard& hazard = hazard_here();
    const bool outward = !task_.act.empty();
    context_.report(hazard, run_.name, std::move(run_.subjects));
    Finding& finding = context_.analysis.findings.back();
    if (!outward && run_.hazard->id == "project_code") finding.id = run_.hazard->id;
    if (unclear_) finding.risk = Risk::unknown;
    finding.act = outward ? task_.act : act_of_run(run_);
    if (outward) {
      finding.action = run_.invoked;
      finding.subjects = std::move(task_.others);
    }
    if (!beyond_.empty() && !outward)
      finding.sentence = finding.sentence.substr(0, finding.sentence.rfind(", which")) + ", which " + beyond_;
    finding.command = runs_code_ ? run_.invoked : run_.name;
    finding.suspect = suspect_;
    if (runs_code_ && context_.place.local) finding.invoked = std::move(run_.invoked);
    if (hazard.risk == Risk::contained) context_.mark_folders(trace::worked);
  }

 private:
  const Hazard& hazard_here() {
    for (const auto task : run_.tasks) {
      if (task_.act.empty()) task_ = outward_task(context_, task, run_.traits.has(Trait::installs_locally));
    }
    if (!task_.act.empty()) return hazard_named("outward_task");
    const bool contained = context_.place.local && beyond_.empty();
    return contained || run_.hazard->elsewhere.empty() ? *run_.hazard : hazard_named(run_.hazard->elsewhere);
  }

  void note_beyond(std::string why) {
    if (beyond_.empty() && run_.hazard->risk == Risk::contained) beyond_ = std::move(why);
  }

  // Whoever asks for the tests has not asked for this.
  void note_unclear(std::string why) {
    if (!std::exchange(unclear_, true)) beyond_ = std::move(why);
  }

  void examine() {
    const SessionTraces traces(context_.place, context_.analysis);
    for (const Location& at : context_.locations(".")) {
      // A script says itself which code runs. A runner takes whatever the folder holds.
      const bool temporary = run_.script != nullptr || run_.invoked.ends_with(" -c")
                                 ? at.zone == Zone::temp
                                 : at.scratch && (!runs_code_ || !traces.holder(at.path, trace::made_folder).empty());
      if (!at.in_workspace && !temporary) note_beyond("works outside the workspace");
      note_suspect(at);
    }
    for (const Location& at :
         run_.script != nullptr ? context_.locations(run_.script->text) : std::vector<Location>()) {
      const bool own =
          at.in_workspace || (at.scratch && !traces.holder(at.path, trace::made_file | trace::made_folder).empty());
      const bool toolchain = at.zone != Zone::temp && context_.lists().toolchain_scripts.has(at.path);
      if (!own && !toolchain) note_beyond("is no part of the project");
      // With no `#!`, a file that is run by its name goes to the shell too.
      const bool by_shell = run_.runner == "the shell"
                                ? traces.has(at.path, trace::made_file) || !text::base_name(at.path).contains('.')
                                : run_.runner.ends_with("sh") || text::listed("source . make", run_.runner);
      if (by_shell && traces.has(at.path, trace::no_script))
        note_unclear("the session wrote as something other than a script");
      note_suspect(at);
    }
    if (run_.traits.has(Trait::uses_repository) || run_.hazard->risk != Risk::contained) return;
    for (const Word& word : run_.arguments) examine_argument(word);
    if (runs_code_ && run_.input != nullptr) examine_input(*run_.input);
  }

  void note_suspect(const Location& at) {
    const auto holder =
        runs_code_ ? SessionTraces(context_.place, context_.analysis).holder(at.path, trace::suspect) : "";
    if (holder.empty()) return;
    suspect_ = true;
    context_.analysis.footprint.mark(holder, trace::vetted);
  }

  void examine_input(const Data& input) {
    if (input.taint.remote || input.taint.decoded) note_unclear("is fed text from the network, or from an encoding");
    if (!input.text || input.empty()) return;
    const auto reach = reach_of_code({*input.text}, context_.settings, context_.place, context_.budget());
    if (!reach.empty()) note_unclear("is fed text that " + reach);
  }

  void examine_argument(const Word& word) {
    if (unclear_ || !context_.spend(word.text.size())) return;
    if (!word.known) return context_.report("runtime_value", word.text);
    std::string_view value = word.text;
    if (value.find_first_of(" (=") != npos) {
      const auto reach = reach_of_argument(value, context_.settings, context_.place, context_.budget());
      if (!reach.empty()) return note_unclear("is given text that " + reach);
    }
    value.remove_prefix(value.substr(0, value.find("://")).find('=') + 1);
    if (text::any_glob_matches("-I/usr/* -L/usr/* -I/opt/* -L/opt/*", value)) return;
    if (value.size() > 2 && value[0] == '-' && is_letter(value[1])) value.remove_prefix(2);
    if (value.contains("://") || text::glob_matches("?*@?*.?*:*", value)) {
      const auto host = url_host(value);
      if (!host || classify_host(*host) != AddressKind::loopback)
        note_unclear("is given the address " + text::brief(value));
      return;
    }
    // Bazel's labels and MSBuild's options only look like paths.
    const bool label = (value.starts_with("//") && (value.contains(':') || value.ends_with("..."))) ||
                       text::glob_matches("/?:*", value);
    if (!label && value.find_first_of("/~.") != npos) examine_path(word.with_text(value));
  }

  void examine_path(const Word& path) {
    for (const Location& at : context_.locations(path.text)) {
      if (at.secret && text::base_name(path.text).contains('.')) context_.touch(path, Effect::read);

      // A plain name in a folder outside the workspace says no more than that folder does.
      const bool leaves = path.text.find_first_of("/~") == 0 || path.text.contains("..") || at.in_workspace;
      if (at.zone != Zone::workspace && leaves && !at.scratch && at.zone != Zone::sink)
        note_unclear("is given " + text::brief(path.text) + ", no ordinary file of the workspace");
      note_suspect(at);
    }
  }

  Context& context_;
  ProjectRun run_;
  bool runs_code_;
  OutwardTask task_;
  std::string beyond_;  // why it is not contained
  bool unclear_ = false;
  bool suspect_ = false;
};

// A script's first plain words often choose what it does, as in `manage.py migrate`.
void add_leading_tasks(ProjectRun& run) {
  constexpr std::size_t most_tasks = 3;
  for (const Word& word : run.arguments.first(std::min(run.arguments.size(), most_tasks))) {
    if (word.text == "test") return;
    if (word.text.find_first_of("/. ") == npos && !word.text.starts_with("--no-")) run.tasks.emplace_back(word.text);
  }
}

}  // namespace

void report_run(Context& context, ProjectRun run) { RunJudge(context, std::move(run)).report(); }

void report_script(Context& context, std::string_view runner, const Word& script, Words arguments, const Data& input) {
  const std::string_view name = text::base_name(script.text);
  ProjectRun run{.hazard = &hazard_named("project_code"),
                 .name = "run",
                 .invoked = text::brief(name),
                 .subjects = {script.text},
                 .arguments = arguments,
                 .script = &script,
                 .input = &input,
                 .runner = runner};
  const SessionTraces traces(context.place, context.analysis);
  // The text of a script that the session wrote has been read, and says more than its name.
  const auto written = [&](const Location& at) { return traces.has(at.path, trace::made_file); };
  const auto places = context.locations(script.text);
  if (!is_test_file(context.lists(), name)) {
    if (places.empty() || !std::ranges::all_of(places, written)) run.tasks.push_back(name);
    add_leading_tasks(run);
  }
  for (const auto task : std::span(run.tasks).subspan(!run.tasks.empty() && run.tasks[0] == name ? 1 : 0)) {
    if (!outward_task(context, task, false).act.empty())
      run.invoked.append(" ").append(text::brief(run.subjects.emplace_back(task)));
  }
  report_run(context, std::move(run));
  auto& sentence = context.analysis.findings.back().sentence;
  if (sentence.starts_with("runs `run ")) sentence.erase(6, 4);
}

void report_module(Context& context, std::string_view runner, Words words, const Data& input) {
  const std::string& module = words.front().text;
  const std::array<std::string_view, 2> named{runner, module};
  const bool outward = context.lists().outward_modules.has(text::lower(module));
  ProjectRun run{.hazard = &hazard_named(outward ? "other_code" : "project_code"),
                 .name = std::string(runner),
                 .invoked = name_of_run(named),
                 .subjects = {module}};
  if (!words.front().known) context.report("runtime_value", module);
  if (const auto* program = context.programs.find(module)) {
    if (program->row != nullptr) run.act = program->row->act;
  } else {
    run.arguments = words.subspan(1);
    run.input = &input;
    const auto last = std::string_view(module).substr(module.rfind('.') + 1);
    if (!is_test_file(context.lists(), last)) {
      run.tasks.push_back(last);
      add_leading_tasks(run);
    }
  }
  report_run(context, std::move(run));
}

}  // namespace mcpgate::policy::shell
