#include "policy/auto/project/writing.hpp"

#include <algorithm>

#include "policy/auto/packs/lists.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/project/code_reach.hpp"
#include "policy/auto/project/traces.hpp"
#include "policy/auto/project/workbench.hpp"
#include "policy/auto/tool/profile.hpp"

namespace mcpgate::policy {
namespace {

bool names_a_package(const Content& content, const Lists& lists) {
  return std::ranges::any_of(text::split(content.text, "\n"), [&](std::string_view line) {
    constexpr std::size_t longest_compared = 1 << 14;
    const bool old = content.replaced.size() < longest_compared && content.replaced.contains(line);
    return !old && !lists.package_signs.find(line).empty();
  });
}

Location folder_above(Location at) {
  at.path.resize(at.path.rfind('/'));
  at.scratch = at.scratch && !text::any_glob_matches("/tmp /var/tmp /dev/shm /var/folders/*/T", at.path);
  return at;
}

bool names_old_text(std::string_view key) { return key.starts_with("old") || key == "search" || key == "find"; }

// The texts among a call's arguments.
struct Texts {
  bool edits = false;
  std::string added;
  std::string replaced;

  void gather(std::string_view key, json::Value value) {
    for (const auto element : value.elements()) gather(key, element);
    // Only one text is replaced at a time. A second would be there to excuse what is written.
    int olds = 0;
    for (const auto member : value.members()) olds += names_old_text(member.key) ? 1 : 0;
    for (const auto member : value.members()) gather(olds > 1 ? "" : member.key, member.value);
    if (!value.is_string() || key.ends_with("path")) return;
    std::string& all = edits && names_old_text(key) ? replaced : added;
    all.append(all.empty() ? "" : "\n").append(value.string());
  }
};

}  // namespace

void note_made(const Location& at, Writing how, const AutoSettings& settings, const Place& place, Analysis& analysis) {
  if ((!at.in_workspace && !at.scratch) || how == Writing::part || text::has_glob(at.path)) return;
  const Traces before = place.bench != nullptr ? place.bench->at(at.path) : 0;
  const auto now = analysis.footprint.traces.find(at.path);
  if ((before & (trace::spreading | trace::edited)) != 0) return;
  if (now != analysis.footprint.traces.end() && (now->second & trace::seen) != 0) return;
  const auto name = text::lower(text::base_name(at.path));
  const bool likely = at.scratch || lists_of(settings).scratch_names.has(name);
  Traces made = 0;
  if (how == Writing::whole || how == Writing::output) {
    // With no ending it may be a folder, on which the write fails.
    made = trace::made_file | (likely || name.find('.', 1) != text::npos ? trace::made_folder : 0);
  } else if (likely) {
    made = how == Writing::maybe_file ? trace::made_file : trace::made_folder;
  } else if (how == Writing::new_folder) {
    made = trace::new_folder;
  }
  analysis.footprint.mark(at.path, made);
  // `mkdir -p` makes the folders on the way too.
  const auto above = std::string_view(at.path).substr(0, at.path.rfind('/'));
  if (how == Writing::maybe_folder && above.size() > at.root.size() && analysis.budget->charge(300))
    note_made(folder_above(at), how, settings, place, analysis);
}

void note_content(const Location& at, const Content& content, const AutoSettings& settings, const Place& place,
                  Analysis& analysis) {
  if (!place.local || at.zone == Zone::sink || at.zone == Zone::notes) return;
  const Lists& lists = lists_of(settings);
  Footprint& footprint = analysis.footprint;
  const auto name = text::lower(text::base_name(at.path));
  const bool lists_packages = lists.package_lists.has(name);
  const bool inert = lists.inert_files.has(name) && !lists_packages && !lists.task_files.has(name);
  footprint.writes_code = footprint.writes_code || !inert;
  footprint.changes_files = footprint.changes_files || !inert || (at.in_workspace && !name.ends_with(".log"));
  const bool commands = lists.shell_files.has(name) || lists.recipe_files.has(name) || lists.task_files.has(name);
  footprint.writes_commands = footprint.writes_commands || commands || (content.loose && !name.contains('.'));
  if (!commands && !content.text.starts_with("#!") && content.replaced.empty())
    footprint.mark(at.path, trace::no_script);

  auto reach =
      reach_of_code({content.text, at.path, content.replaced, content.loose}, settings, place, *analysis.budget);
  if (lists_packages && (!name.ends_with(".json") || content.loose || names_a_package(content, lists)))
    footprint.changes_packages = true;
  if (reach.empty() && lists.self_installing_lists.has(name) && names_a_package(content, lists))
    reach = "names packages to install";
  if (reach.empty()) return;
  if (inert) return footprint.mark(at.path, trace::suspect);
  if (footprint.planted.empty()) footprint.planted = text::brief(text::base_name(at.path)) + ", which " + reach;
}

void note_move(const Location& from, std::string_view to, const Place& place, Analysis& analysis) {
  if (SessionTraces(place, analysis).made(from.path, true)) return;
  // Spread here, since the same call may go on to delete a folder above it.
  for (; to.contains('/'); to = to.substr(0, to.rfind('/'))) {
    if (!analysis.budget->charge(static_cast<std::int64_t>(to.size()))) return;
    analysis.footprint.mark(to, trace::kept);
  }
}

void note_tool_writes(const ToolProfile& tool, json::Value arguments, const AutoSettings& settings, const Place& place,
                      Analysis& analysis) {
  const bool carries_command = std::ranges::any_of(
      tool.roles, [](const auto& entry) { return entry.second == Role::shell || entry.second == Role::argv; });
  if (!place.local || carries_command || !analysis.effects.any_of(Effect::write)) return;
  Texts texts{.edits = !text::listed("write create save", tool.deed.verb)};
  texts.gather("", arguments);
  const auto& deed = tool.deed;
  const bool folder = text::listed("directory dir folder", deed.head);
  const bool replaces = !texts.edits && !arguments["mode"];
  const Writing how = folder ? Writing::maybe_folder : replaces ? Writing::whole : Writing::part;
  std::vector<Location> written;
  for (const Target& target : analysis.targets) {
    if (target.kind == Target::Kind::path && target.effects.any_of(Effect::write) && analysis.budget->charge(300))
      written.push_back(locate(target.text, settings, place));
  }
  for (const Location& at : written) {
    note_made(at, how, settings, place, analysis);
    if (deed.verb == "move" || deed.verb == "rename") note_move({}, at.path, place, analysis);
    if (!folder) note_content(at, {texts.added, texts.replaced}, settings, place, analysis);
    if (deed.verb == "download") analysis.footprint.mark(at.path, trace::suspect);
  }
  conclude_footprint(analysis.footprint);
  if (!written.empty()) return;
  // A patch names its files in its own text.
  if (text::listed("patch diff", deed.head) || deed.verb == "patch")
    note_content({.path = "/a patch", .in_workspace = true}, {texts.added}, settings, place, analysis);
}

void conclude_footprint(Footprint& footprint) {
  if (footprint.reads_no_script && footprint.writes_commands && footprint.planted.empty())
    footprint.planted = "a script or a build file from text that it had saved under another name";
  if (!footprint.reads_suspect) return;
  if (footprint.writes_code && footprint.planted.empty())
    footprint.planted = "code from a file that it had fetched, or filled with text that reaches out";
  for (auto& [path, traces] : footprint.traces) {
    if ((traces & trace::edited) != 0) traces |= trace::suspect;
  }
}

}  // namespace mcpgate::policy
