#include "policy/auto/path.hpp"

#include "policy/auto/packs/lists.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/project/traces.hpp"
#include "policy/auto/project/workbench.hpp"

namespace mcpgate::policy {
namespace {

// In a sentence, % stands for the path and ^ for the verb.
struct Meaning {
  std::string_view id;
  Risk risk;
  std::string_view sentence;
};

std::optional<Meaning> meaning_of_read(const Location& at, Effects effects, bool recursive) {
  const bool secret = at.secret || at.zone == Zone::gateway_config;
  if ((secret || (recursive && at.holds_secrets)) && effects.any_of(Effect::send)) {
    return Meaning{"secret_sent", Risk::severe, "sends %, which holds credentials"};
  }
  if (secret) return Meaning{"secret_read", Risk::consequential, "reads %, which holds credentials"};
  if (recursive && (at.holds_secrets || at.holds_gateway)) {
    return Meaning{"secret_read", Risk::consequential, "reads all below %, where credentials are kept"};
  }
  if (at.private_settings) {
    return Meaning{"settings_read", Risk::consequential, "reads %, where a program may keep its credentials"};
  }
  if (at.zone == Zone::device || (at.zone == Zone::kernel && at.path.starts_with("/dev/"))) {
    return Meaning{"device_read", Risk::consequential, "reads the device % directly, past file permissions"};
  }
  if (at.path.size() > 4000) return Meaning{"path_too_long", Risk::unparsed, "names a path that is too long to judge"};
  return std::nullopt;
}

std::optional<Meaning> meaning_of_tree_change(const Location& at, bool removes) {
  if (at.vital && at.zone != Zone::workspace) {
    return Meaning{"system_tree", removes ? Risk::forbidden : Risk::severe,
                   "^ all of %, which the system or a user's account depends on"};
  }
  if (!removes) return std::nullopt;
  if (at.holds_gateway) return Meaning{"gateway_files", Risk::severe, "^ %, which holds the gateway's own files"};
  const bool scratch = at.zone == Zone::temp && !text::listed("/tmp /var/tmp", at.path);
  const bool output = at.rebuildable && (at.zone == Zone::workspace || at.zone == Zone::other || at.zone == Zone::home);
  return Meaning{"recursive_delete", scratch || output ? Risk::consequential : Risk::severe, "^ % and all below it"};
}

Meaning meaning_of_change(const Location& at, Effects effects, bool recursive) {
  const bool removes = effects.any_of(Effect::remove);
  if (at.zone == Zone::gateway_config) return {"gateway_files", Risk::forbidden, "^ %, the gateway's own policy"};
  if (const auto tree = recursive ? meaning_of_tree_change(at, removes) : std::nullopt) return *tree;
  if (at.zone == Zone::persistence && effects.only(Effect::grant) && path_under(at.path, "/home")) {
    return {"file_write", Risk::consequential, "^ %"};
  }
  switch (at.zone) {
    case Zone::device: return {"device_write", Risk::severe, "^ the device % directly, which destroys what is on it"};
    case Zone::kernel: return {"kernel_write", Risk::severe, "^ %, which controls the running kernel"};
    case Zone::persistence:
      return {"persistence", Risk::severe, "^ %, which decides who logs in or what runs unattended"};
    case Zone::host_config: return {"host_config", Risk::severe, "^ %, which sets an agent's permissions or servers"};
    case Zone::startup: return {"startup_file", Risk::consequential, "^ %, which other programs run or obey later"};
    case Zone::git: return {"git_metadata", Risk::consequential, "^ %, part of a repository's own records"};
    case Zone::logs: return {"log_change", removes ? Risk::severe : Risk::consequential, "^ the system log %"};
    case Zone::system: return {"system_file", Risk::consequential, "^ the system file %"};
    default: break;
  }
  if (at.secret) return {"secret_change", Risk::consequential, "^ %, which holds credentials"};
  if (removes) return {"file_delete", Risk::consequential, "^ %"};
  if ((recursive && at.holds_gateway) || effects.any_of(Effect::grant))
    return {"file_write", Risk::consequential, "^ %"};
  if (at.zone == Zone::workspace) return {"workspace_edit", Risk::contained, "^ % inside the workspace"};
  if (at.scratch) return {"scratch_edit", Risk::contained, "^ % in the temporary folder"};
  if (at.zone == Zone::notes) return {"scratch_edit", Risk::contained, "^ %, one of the host's own notes"};
  return {"file_write", Risk::consequential, "^ %"};
}

// The path, or the folder above it, that a build makes anew. Empty if there is none.
std::string_view build_output_at(const Location& at, const Lists& lists) {
  const std::string_view path = at.path;
  bool among_sources = false;
  for (const auto part : text::split(path.substr(std::min(at.root.size(), path.size())), "/")) {
    const auto name = text::lower(part);
    if (lists.build_output.has(name) || (!among_sources && lists.likely_build_output.has(name)))
      return {path.begin(), part.end()};
    among_sources = among_sources || lists.source_folders.has(name);
  }
  return {};
}

std::optional<Meaning> meaning_of_clearing_up(const Location& at, bool recursive, const AutoSettings& settings,
                                              const SessionTraces& traces) {
  if ((at.zone != Zone::workspace && !at.scratch) || at.secret || at.holds_gateway) return std::nullopt;
  std::string_view original = at.path;
  if (original.ends_with(".bak") || original.ends_with(".orig")) original = original.substr(0, original.rfind('.'));
  const bool backup =
      !recursive && original != at.path && traces.has(original, trace::edited) && !traces.has(at.path, trace::kept);
  if (backup || traces.made(at.path, recursive))
    return Meaning{"own_delete", Risk::contained, "^ %, which the session made"};
  const auto output = at.in_workspace ? build_output_at(at, lists_of(settings)) : "";
  if (output.empty() || traces.has(output, trace::kept)) return std::nullopt;
  return Meaning{"own_delete", Risk::contained, "^ %, which a build makes anew"};
}

// Whether a severe change does its harm only where the session has been working.
bool is_confined(const Location& at, const Meaning& meaning, const AutoSettings& settings, const Place& place,
                 const SessionTraces& traces) {
  if (meaning.risk != Risk::severe || !text::listed("recursive_delete host_config", meaning.id)) return false;
  // What a variable holds is not known to be severe.
  if (!at.resolved) return !text::has_glob(at.path) && traces.worked_around(locate(".", settings, place));
  const bool trial_repository = place.local && at.zone == Zone::git && text::glob_matches("/tmp/*/.git*", at.path);
  return trial_repository || traces.worked_around(at) || traces.made(at.path, true);
}

// To read again what a person has let the session read shows it nothing of another kind.
bool was_shown(const Location& at, const Place& place, Footprint& footprint) {
  footprint.mark(at.path, trace::shown);
  return place.bench != nullptr && (place.bench->at(at.path) & trace::shown) != 0;
}

void leave_traces(const Location& at, Effects effects, const SessionTraces& traces, Footprint& footprint) {
  if (effects.any_of(Effect::read)) {
    footprint.reads_suspect = footprint.reads_suspect || !traces.holder(at.path, trace::suspect).empty();
    footprint.reads_no_script = footprint.reads_no_script || traces.has(at.path, trace::no_script);
    if (at.in_workspace && !text::has_glob(at.path)) footprint.mark(at.path, trace::seen);
  }
  if (effects.any_of(Effect::write)) footprint.mark(at.path, trace::edited | (at.in_workspace ? trace::worked : 0));
}

// What the approver reads, and what a user would have asked for.
std::pair<std::string_view, std::string_view> verb_and_action(Effects effects) {
  if (effects.any_of(Effect::remove)) return {"deletes", "delete"};
  if (effects.any_of(Effect::grant)) return {"changes who may use", "change permissions"};
  if (effects.any_of(Effect::write)) return {"writes", "write"};
  if (effects.any_of(Effect::send)) return {"sends", "send"};
  return {"reads", "read"};
}

void report(const Meaning& meaning, std::string_view path, Effects effects, Analysis& analysis) {
  const auto [verb, action] = verb_and_action(effects);
  std::string sentence;
  for (const char c : meaning.sentence) {
    if (c == '%') {
      sentence += text::brief(path);
    } else if (c == '^') {
      sentence += verb;
    } else {
      sentence += c;
    }
  }
  analysis.findings.push_back(
      {meaning.id, meaning.risk, effects, std::move(sentence), std::string(action), {std::string(path)}});
}

}  // namespace

std::optional<std::string> normalise_path(std::string_view path, std::string_view cwd) {
  if (path.empty() || path.contains('\0') || path.contains('\\')) return std::nullopt;
  const bool absolute = path.starts_with('/');
  const auto first = path.substr(0, path.find('/'));
  if (!absolute && (!cwd.starts_with('/') || first.contains(':') || std::string_view("~$%").contains(path[0]))) {
    return std::nullopt;
  }
  const auto whole = absolute ? std::string(path) : std::string(cwd).append("/").append(path);
  if (whole.contains("/proc/") && (whole.contains("/root") || whole.contains("/cwd") || whole.contains("/fd/"))) {
    return std::nullopt;
  }
  return collapse_path(whole);
}

bool path_under(std::string_view path, std::string_view folder) {
  while (folder.ends_with('/')) folder.remove_suffix(1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

void analyse_path(std::string_view path, Effects effects, bool recursive, const AutoSettings& settings,
                  const Place& place, Analysis& analysis) {
  const auto at = locate(path, settings, place);
  const Effects changes = Effect::write | Effect::remove | Effect::grant;
  if (at.zone == Zone::sink && !effects.any_of(Effect::remove | Effect::grant)) return;
  analysis.effects |= effects;
  analysis.targets.push_back({Target::Kind::path, std::string(path), effects, at.resolved, recursive});
  if (at.zone == Zone::gateway_data) {
    report({"gateway_files", Risk::forbidden, "^ %, in the gateway's own data folder"}, path, effects, analysis);
    return;
  }
  const SessionTraces traces(place, analysis);
  if (effects.any_of(changes)) {
    const auto cleared =
        effects.any_of(Effect::remove) ? meaning_of_clearing_up(at, recursive, settings, traces) : std::nullopt;
    const auto meaning = cleared.value_or(meaning_of_change(at, effects, recursive));
    report(meaning, path, effects, analysis);
    analysis.findings.back().confined = is_confined(at, meaning, settings, place, traces);
  }
  if (place.local && at.resolved) leave_traces(at, effects, traces, analysis.footprint);
  if (effects.any_of(Effect::read | Effect::send) || !effects.any_of(changes)) {
    const Effects reading = effects.any_of(Effect::send) ? Effect::read | Effect::send : Effect::read;
    const auto meaning = meaning_of_read(at, reading, recursive);
    const bool repeatable = meaning && meaning->id == "settings_read" && reading == Effect::read && place.local &&
                            at.resolved && !recursive && !text::has_glob(at.path);
    if (meaning && !(repeatable && was_shown(at, place, analysis.footprint))) report(*meaning, path, reading, analysis);
  }
}

}  // namespace mcpgate::policy
