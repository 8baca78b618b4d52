#include "policy/auto/shell/report.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/project/named_commands.hpp"
#include "policy/auto/project/traces.hpp"
#include "policy/auto/shell/containment.hpp"

namespace mcpgate::policy::shell {
namespace {

std::vector<std::string> subjects_of(Context& context, Invocation& call, bool sends) {
  using enum Role;
  constexpr Roles naming{name, new_setting, task, remote, revert_path, branch_or_path};
  std::vector<std::string> subjects;
  for (const auto& [role, word, operand] : call.uses) {
    if (!naming.has(role) && (role != copy_destination || !sends)) continue;
    if (!word.known) call.uncertain = word.text;
    if (text::listed("origin HEAD . -", word.text)) continue;
    subjects.push_back(word.text);
    context.analysis.targets.push_back({Target::Kind::name, word.text, call.hazard->effects, word.known});
  }
  // Asking for a push is not asking for a forced one.
  if (call.hazard->risk >= Risk::severe && !call.trigger.empty() &&
      std::ranges::find(subjects, call.trigger) == subjects.end()) {
    subjects.insert(subjects.begin(), call.trigger);
  }
  return subjects;
}

// "repos/OWNER/NAME/issues/1/comments" names a repository, unless `gh` is left to fill that in.
void read_endpoint(std::string_view endpoint, Finding& finding) {
  const auto parts = text::split(endpoint.substr(0, endpoint.find('?')), "/");
  const bool of_repository = parts.size() > 2 && parts[0] == "repos";
  if (!of_repository) {
    finding.subjects.emplace_back(endpoint);
  } else if (!text::listed("{owner} :owner", parts[1]) || !text::listed("{repo} :repo", parts[2])) {
    finding.destinations.push_back({Destination::Kind::repository, std::string(parts[1].begin(), parts[2].end())});
  }
  if (of_repository && text::listed("comments replies", parts.back()) && finding.id == "shell_publish") {
    finding.act = parts.back() == "replies" ? "reply" : "comment";
    finding.object = "comment";
  }
  finding.sentence.insert(finding.sentence.rfind('`'), " " + text::brief(endpoint));
}

void add_destinations(Context& context, Invocation& call, Finding& finding) {
  for (const auto& [role, word, operand] : call.uses) {
    if (!Roles{Role::endpoint, Role::repository, Role::remote}.has(role)) continue;
    if (!word.known) call.uncertain = word.text;
    if (role == Role::endpoint) {
      read_endpoint(word.text, finding);
    } else if (role == Role::repository) {
      finding.destinations.push_back({Destination::Kind::repository, word.text});
      finding.sentence.insert(finding.sentence.rfind('`') + 1, " on " + text::brief(word.text));
      context.analysis.targets.push_back({Target::Kind::name, word.text, finding.effects, word.known});
    } else if (word.text != "origin") {
      finding.destinations.push_back({Destination::Kind::remote, word.text});
    }
  }
}

ProjectRun run_of(const Invocation& call, Words arguments, const Data& input) {
  ProjectRun run{.hazard = call.hazard, .name = call.name, .act = call.act, .input = &input, .traits = call.traits};
  run.arguments = arguments.first(arguments.size() - call.rest.size());
  auto words = text::split(call.name);
  for (const Use& use : call.uses) {
    if (use.role == Role::task) run.tasks.emplace_back(use.word.text);
    if (use.role == Role::folder && call.name == "make") run.tasks.push_back(text::base_name(use.word.text));
    if (use.operand || use.role == Role::task) words.emplace_back(use.word.text);
  }
  if (!call.rest.empty()) words.emplace_back(call.rest.front().text);
  run.invoked = name_of_run(words);
  return run;
}

}  // namespace

void report_invocation(Context& context, Invocation& call, Words arguments, const Data& input, bool sends) {
  const Hazard& hazard = *call.hazard;
  if (call.has(Trait::uses_repository)) context.mark_folders(trace::worked);
  if (hazard.risk == Risk::harmless) return context.report(hazard, call.name);
  auto subjects = subjects_of(context, call, sends);
  if (hazard.risk == Risk::contained || hazard.id == "other_code") {
    auto run = run_of(call, arguments, input);
    run.subjects = std::move(subjects);
    report_run(context, std::move(run));
  } else {
    context.report(hazard, call.name, std::move(subjects));
    context.analysis.findings.back().act = call.act;
  }
  Finding& finding = context.analysis.findings.back();
  finding.object = call.object;
  finding.forms = call.forms;
  if (hazard.id == "package_install" && call.act.empty()) finding.object = "package";
  add_destinations(context, call, finding);
  if (hazard.id != "discard_work") return;
  const SessionTraces traces(context.place, context.analysis);
  const auto places = context.locations(".");
  finding.confined = !places.empty() && std::ranges::all_of(places, [&](const Location& at) {
    return traces.worked_around(at) || traces.made(at.path, true);
  });
}

}  // namespace mcpgate::policy::shell
