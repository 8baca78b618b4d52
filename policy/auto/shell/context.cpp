#include "policy/auto/shell/context.hpp"

#include <algorithm>

#include "policy/auto/path.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/url.hpp"

namespace mcpgate::policy::shell {
namespace {

constexpr int deepest_descent = 256;
constexpr std::size_t most_folders = 16;
constexpr std::size_t cost_of_step = 64;
constexpr std::size_t units_per_step = 2;
constexpr std::size_t steps_per_path = 150;
constexpr std::size_t bytes_copied_per_unit = 16;

bool stands_alone(std::string_view path) { return path.find_first_of("/~$") == 0; }

std::string resolve(std::string_view folder, std::string_view path) {
  if (folder.empty() || stands_alone(path)) return std::string(path);
  return std::string(folder).append("/").append(path);
}

std::size_t size_of(const std::vector<std::string>& folders) {
  std::size_t bytes = 0;
  for (const auto& folder : folders) bytes += folder.size();
  return bytes;
}

// "tool-1.2.tar.gz" usually holds "tool-1.2/" or "tool".
std::string_view stem_of(std::string_view name) { return name.substr(0, name.find_first_of(".-_")); }

}  // namespace

bool is_number(const Data& value) {
  return value.tame || (value.text && value.text->find_first_not_of("0123456789") == std::string::npos);
}

void Context::report(const Hazard& hazard, std::string_view what, std::vector<std::string> subjects) {
  analysis.effects |= hazard.effects;
  if (hazard.risk == Risk::unknown || hazard.effects.any_of(Effect::execute)) analysis.effects_known = false;
  if (hazard.risk == Risk::harmless) return;
  std::string shown(what);
  for (const auto& subject : subjects) {
    if (shown.size() < 200) shown.append(" ").append(subject);
  }
  auto sentence = std::string(hazard.sentence);
  sentence.replace(sentence.find('%'), 1, "`" + text::brief(shown) + "`");
  analysis.findings.push_back(
      {hazard.id, hazard.risk, hazard.effects, std::move(sentence), text::brief(what), std::move(subjects)});
  analysis.findings.back().command = text::brief(what);
}

void Context::report(std::string_view hazard, std::string_view what) {
  report(hazard_named(hazard), what);
  if (auto& finding = analysis.findings.back(); finding.risk > Risk::consequential) finding.action.clear();
}

void Context::unparsed(std::string_view reason) {
  analysis.effects |= Effect::execute;
  analysis.effects_known = false;
  analysis.findings.push_back(
      {"shell_unparsed", Risk::unparsed, Effect::execute, "runs a shell command that " + std::string(reason)});
}

bool Context::spend(std::size_t units, std::size_t steps) {
  if (units < budget_ && budget().charge(static_cast<std::int64_t>((units / units_per_step) + steps))) {
    budget_ -= units;
    return true;
  }
  if (std::exchange(budget_, 0) > 0) unparsed("expands to more than can be judged");
  // The statements that are left are skipped, but each would still copy these.
  folders.assign(1, "");
  return false;
}

Data Context::copy(const Data& data) {
  return spend(0) && spend(data.weight() / bytes_copied_per_unit) ? data : Data{.taint = data.taint};
}

void Context::note_unpacked(std::string_view word) { unpacked_.emplace(stem_of(text::base_name(word))); }

// Only by its name, since the project's own script may as well run on downloaded data.
bool Context::came_from_archive(std::string_view path) const {
  if (unpacked_.empty()) return false;
  const auto name = text::base_name(path);
  if (text::listed("install installer setup configure bootstrap", stem_of(name))) return true;
  const auto whole = resolve(folders.front(), path);
  return std::ranges::any_of(text::split(whole, "/"), [&](std::string_view part) {
    return !stem_of(part).empty() && unpacked_.contains(part == name ? part : stem_of(part));
  });
}

Data Context::file_content(const Word& path) {
  if (path.content) return copy(*path.content);
  Data content{.taint = path.taint};
  const auto name = text::base_name(path.text);
  if (const auto file = files.find(name); file != files.end()) return copy(file->second);
  content.taint.remote = content.taint.remote || came_from_archive(path.text);
  if ((path.glob || name == ".") && spend(files.size() * (name.size() + 1))) {
    for (const auto& [other, file] : files) {
      if (!path.glob || text::glob_matches(name, other)) content.taint |= file.taint;
    }
  }
  return content;
}

Data Context::touch(const Word& path, Effects effects, bool recursive) {
  auto content = file_content(path);
  if (path.content ||
      !spend(((path.text.size() + cost_of_step) * folders.size()) + size_of(folders), steps_per_path * folders.size()))
    return content;
  if (path.text.starts_with("/dev/tcp/") || path.text.starts_with("/dev/udp/")) {
    report("raw_socket", path.text);
    seen.remote = has_channels = true;
    return {.taint = {.remote = true}};
  }
  if (!path.known) report("runtime_value", path.text);
  const auto first = analysis.findings.size();
  for (const auto& folder : folders) {
    analyse_path(resolve(folder, path.text), effects, recursive || path.deep, settings, place, analysis);
    if (stands_alone(path.text)) break;
  }
  for (auto& finding : std::span(analysis.findings).subspan(first)) {
    if (finding.id == "secret_read" || finding.id == "secret_sent") content.taint.secret = true;
    // A search picks some of a tree's files, which a user may really want.
    if (path.found && finding.id == "system_tree") finding.risk = Risk::severe;
  }
  return content;
}

std::vector<Location> Context::locations(std::string_view path) {
  std::vector<Location> found;
  if (!place.local || !spend((path.size() * folders.size()) + size_of(folders), steps_per_path * folders.size()))
    return found;
  for (const auto& folder : folders) {
    found.push_back(locate(resolve(folder, path), settings, place));
    if (stands_alone(path)) break;
  }
  return found;
}

void Context::mark_folders(Traces traces) {
  for (const Location& at : locations(".")) {
    if (at.in_workspace) analysis.footprint.mark(at.path, traces);
  }
}

void Context::note_written(const Word& path, const Data& content, Writing how) {
  Footprint& footprint = analysis.footprint;
  const auto places = locations(path.text);
  for (const Location& at : places) {
    if (at.zone == Zone::sink) continue;
    // It is made in only one of several places.
    if (places.size() == 1 && !path.found) note_made(at, how, settings, place, analysis);
    if (how != Writing::whole && how != Writing::part) continue;
    if (content.taint.remote || (footprint.reads_outside && !content.text)) footprint.mark(at.path, trace::suspect);
    const bool inert = lists().inert_files.has(text::lower(text::base_name(at.path)));
    const bool hidden = content.taint.decoded || content.taint.reworked;
    if (hidden && inert) footprint.mark(at.path, trace::suspect);
    if (hidden && !inert && footprint.planted.empty())
      footprint.planted = text::brief(text::base_name(at.path)) + ", whose text was hidden by an encoding or a filter";
    content.text ? note_content(at, {*content.text}, settings, place, analysis) : filled.push_back(at);
  }
}

void Context::write(const Word& path, const Data& content, Writing how) {
  note_written(path, content, how == Writing::new_folder && hides_failures ? Writing::maybe_folder : how);
  if (touch(path, Effect::write).taint.remote && content.taint.secret && path.text.starts_with("/dev/")) {
    report("secret_sent", path.text);
  }
  if (path.text.starts_with("/dev/") && !path.text.starts_with("/dev/shm/")) return;
  auto [file, is_new] = files.try_emplace(std::string(text::base_name(path.text)), content);
  if (!is_new) file->second.append(content);
}

bool Context::contact(const Word& url, Effects effects) {
  if (!url.known || url.found) report("runtime_value", url.text);
  analyse_url(url.text, effects, settings, analysis);
  const auto host = url_host(url.text);
  return host && (is_trusted_host(*host, settings) || classify_host(*host) == AddressKind::loopback);
}

void Context::assign(std::string_view name, Data value) {
  auto [entry, is_new] = variables.try_emplace(std::string(name));
  auto& variable = entry->second;
  assigned_.emplace_back(name, is_new || is_number(variable.value));
  if (variable.read_only || variable.array) value = {.taint = value.taint};
  variable.value = std::move(value);
  variable.unset = false;
}

void Context::change_folder(const Word& folder) {
  if (!spend((folders.size() * folder.text.size()) + size_of(folders))) return;
  // A folder that is not known must not pass for a part of the workspace.
  const auto name = folder.known && folder.text != "-" ? folder.text : "$OLDPWD";
  const auto before = std::exchange(folders, {});
  for (const auto& old : before) add_folders({resolve(old, name)});
}

void Context::add_folders(const std::vector<std::string>& others) {
  if (budget_ == 0) return;
  for (const auto& folder : others) {
    if (std::ranges::find(folders, folder) != folders.end()) continue;
    if (folders.size() == most_folders) return unparsed("changes folder too often to follow");
    folders.push_back(folder);
  }
}

Branch::Branch(Context& context)
    : context_(context), first_assignment_(context.assigned_.size()), folders_(context.folders) {
  ++context_.branches;
}

Branch::~Branch() {
  forget();
  --context_.branches;
}

void Branch::forget() {
  context_.add_folders(folders_);
  if (!context_.spend(context_.assigned_.size() - first_assignment_)) return;
  for (const auto& [name, was_tame] : std::span(context_.assigned_).subspan(first_assignment_)) {
    auto& variable = context_.variables[name];
    variable.value = {.taint = variable.value.taint, .tame = was_tame && is_number(variable.value)};
    variable.unset = false;
  }
}

bool Branch::changed_state() const {
  return context_.assigned_.size() > first_assignment_ || context_.folders != folders_;
}

Descent::Descent(Context& context, int levels)
    : context_(context),
      levels_(levels),
      allowed_(context.spend(cost_of_step + (size_of(context.folders) / bytes_copied_per_unit))) {
  context.depth += levels;
  if (allowed_ && context.depth > deepest_descent) {
    context.unparsed("is nested too deeply to judge");
    allowed_ = false;
  }
}

}  // namespace mcpgate::policy::shell
