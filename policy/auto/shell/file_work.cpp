#include "policy/auto/shell/file_work.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/project/code_reach.hpp"
#include "policy/auto/project/traces.hpp"

namespace mcpgate::policy::shell {
namespace {

// "main.c" and "Makefile", but not the branches "release-1.2" and "2.x".
bool looks_like_file(const Lists& lists, const Word& word) {
  const std::string_view path = word.text;
  const auto ending = text::base_name(path).contains('.') ? path.substr(path.rfind('.') + 1) : "";
  return word.glob || path.ends_with('/') || path.ends_with("file") || lists.source_folders.has(path) ||
         (!ending.empty() && ending != "x" && std::ranges::all_of(ending, [](char c) { return c >= 'A'; }));
}

}  // namespace

bool loses_users_work(Context& context, const Use& use) {
  const SessionTraces traces(context.place, context.analysis);
  const auto places = context.locations(use.word.text);
  const auto with = [&](Traces wanted) {
    return [&traces, wanted](const Location& at) { return traces.has(at.path, wanted); };
  };
  const bool is_path = use.role == Role::revert_path || looks_like_file(context.lists(), use.word) ||
                       std::ranges::any_of(places, with(trace::seen | trace::edited));
  return is_path && (places.empty() || !std::ranges::all_of(places, with(trace::edited)));
}

bool apply_contained_patch(Context& context, const Data& input, Taint taint) {
  Footprint& footprint = context.analysis.footprint;
  footprint.changes_files = footprint.writes_code = true;
  const Code patch{.text = input.text ? std::string_view(*input.text) : "", .file = "/a patch"};
  const auto reach = reach_of_code(patch, context.settings, context.place, context.budget());
  if (!reach.empty()) footprint.planted = "a patch, which " + reach;
  const bool foreign =
      taint.remote || taint.decoded || taint.reworked || footprint.reads_suspect || footprint.reads_outside;
  return !foreign && reach.empty();
}

void note_moved(Context& context, const Word& source, const Word& target) {
  for (const Location& from : context.locations(source.text)) {
    for (const Location& to : context.locations(target.text))
      note_move(from, to.path + "/" + std::string(text::base_name(from.path)), context.place, context.analysis);
  }
}

void note_fetched_code(Context& context, const Invocation& call, Taint taint) {
  Footprint& footprint = context.analysis.footprint;
  const bool unpacks_download = call.has(Trait::unpacks) && (taint.remote || footprint.reads_suspect);
  if (!context.place.local || call.hazard->risk == Risk::harmless ||
      (!call.has(Trait::fetches_code) && !unpacks_download))
    return;
  footprint.fetches_code = true;
  // A clone goes to the folder that is named last, or to one named like the repository.
  const auto last = std::ranges::find(call.uses.rbegin(), call.uses.rend(), true, &Use::operand);
  if (!call.has(Trait::saves_download) || last == call.uses.rend()) return;
  std::string_view folder = last->role == Role::new_folder ? last->word.text : text::base_name(last->word.text);
  if (folder.ends_with(".git")) folder.remove_suffix(4);
  for (const Location& at : context.locations(folder)) footprint.mark(at.path, trace::suspect | trace::edited);
}

}  // namespace mcpgate::policy::shell
