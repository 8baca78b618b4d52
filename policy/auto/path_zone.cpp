#include "policy/auto/path_zone.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "policy/auto/packs/lists.hpp"
#include "policy/auto/path.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/project/workbench.hpp"

namespace mcpgate::policy {
namespace {

using namespace text;
using Segments = std::vector<std::string_view>;

Zone zone_by_name(const Lists& lists, const PathParts& path) {
  static constexpr auto zones = std::to_array<std::pair<Zone, PathList Lists::*>>({
      {Zone::kernel, &Lists::kernel_paths},
      {Zone::persistence, &Lists::persistence_paths},
      {Zone::host_config, &Lists::host_config_paths},
      {Zone::startup, &Lists::startup_paths},
      {Zone::git, &Lists::repository_paths},
      {Zone::temp, &Lists::temporary_paths},
      {Zone::other, &Lists::plain_device_paths},
      {Zone::device, &Lists::device_paths},
      {Zone::logs, &Lists::log_paths},
      {Zone::system, &Lists::system_paths},
  });
  const auto found = std::ranges::find_if(zones, [&](const auto& row) { return (lists.*row.second).may_hold(path); });
  if (found != zones.end()) return found->first;
  return path.rooted && !path.segments.empty() && glob_matches(path.segments[0], "home") ? Zone::home : Zone::other;
}

bool replace_folder(std::string& path, std::string_view folder, std::string_view with) {
  if (!path_under(lower(std::string_view(path).substr(0, folder.size() + 1)), folder)) return false;
  path.replace(0, folder.size(), with);
  return true;
}

// URLs, Windows spellings and names for the home folder.
std::string respell(std::string_view written) {
  std::string path(written.substr(0, written.find('\0')));
  if (lower(path.substr(0, 5)) == "file:") {
    path = percent_decode(path.substr(path.substr(5, 2) == "//" ? std::min(path.find('/', 7), path.size()) : 5));
  }
  std::ranges::replace(path, '\\', '/');
  if (path.starts_with("//?/") || path.starts_with("//./")) path.erase(0, 3);
  if (const std::size_t colon = path.starts_with('/') ? 2 : 1; path.size() > colon && path[colon] == ':') {
    path.replace(0, colon + 1, "/");
  }
  if (path.starts_with('$') || path.starts_with('%')) {
    for (const auto* home : {"$home", "${home}", "%userprofile%", "$env:userprofile"}) replace_folder(path, home, "~");
  }
  if (path.starts_with('~')) path.replace(0, 1, path.size() == 1 || path[1] == '/' ? "/home/~" : "/home/");
  return path;
}

// /proc/PID/root leads back to the root, also when `..` follows it.
bool is_root_link(const Segments& kept) {
  return !kept.empty() && kept[0] == "proc" && kept.back() == "root" && (kept.size() == 3 || kept.size() == 5);
}

bool in_private_settings(const Lists& lists, const Segments& path) {
  if (path.size() < 3 || path[0] != "home") return false;
  if (path[2] == ".local" && path.size() > 3 && listed("bin lib", path[3])) return false;
  return (path[2].starts_with('.') && !lists.open_settings.has(path[2])) || listed("library appdata", path[2]);
}

// `certs/*` takes in the private keys beside the certificates.
bool globs_keys(const Segments& path) {
  return path.size() > 1 && listed("certs .certs keys .keys secrets credentials ssl tls pki", path[path.size() - 2]) &&
         (glob_matches(path.back(), "a.key") || glob_matches(path.back(), "a.pem")) && path.back().contains('*');
}

bool is_vital(const Lists& lists, Segments path) {
  while (!path.empty() && path.back().find_first_not_of("*.?[]!^") == std::string_view::npos) path.pop_back();
  if (path.empty()) return true;
  if (std::ranges::none_of(lists.system_trees.all(), [&](auto tree) { return glob_matches(path[0], tree); }))
    return false;
  return path.size() == 1 || (path.size() == 2 && (path[0] == "home" || lists.system_subtrees.has(path[1])));
}

// Whether the shorter of the two is a prefix of the other; either may hold globs.
bool overlap(const Segments& path, const Segments& other) {
  const auto [left, right] = std::ranges::mismatch(path, other, [](std::string_view one, std::string_view another) {
    return glob_matches(one, another) || glob_matches(another, one);
  });
  return left == path.end() || right == other.end();
}

void find_gateway(const Segments& path, const AutoSettings& settings, Location& location) {
  const auto check = [&](const std::string& own, Zone zone) {
    if (own.empty()) return;
    const auto name = lower(canonical_path(own));
    auto segments = split(name, "/");
    if (path.size() > 1 && path[1] == "~" && segments.size() > 1 && segments[0] == "home") segments[1] = "~";
    if (!overlap(path, segments)) return;
    const bool named = path.size() >= segments.size() && !segments.empty() && path[segments.size() - 1] != "*";
    if (named) location.zone = zone;
    location.holds_gateway = true;
  };
  for (const auto& file : settings.config_files) check(file, Zone::gateway_config);
  check(settings.data_folder, Zone::gateway_data);
}

// The outermost workspace that holds the path. Empty if none does.
std::string workspace_of(const std::string& plain, std::string_view path, const AutoSettings& settings,
                         const Place& place) {
  std::string root(place.bench != nullptr ? place.bench->holder(path, trace::workspace) : "");
  const auto consider = [&](std::string_view folder) {
    if (!folder.empty() && path_under(plain, folder) && (root.empty() || folder.size() < root.size()))
      root = canonical_path(folder);
  };
  consider(place.extra_workspace);
  for (const auto& folder : settings.workspace) consider(folder);
  return root;
}

// Not what other programs share there, nor what lies beside a workspace or the gateway's files, which is somebody's
// own.
bool is_scratch(std::string_view path, const AutoSettings& settings, const Place& place) {
  std::size_t start = 0;
  for (const std::string_view folder : {"/tmp/", "/var/tmp/", "/dev/shm/"}) {
    if (path.starts_with(folder)) start = folder.size();
  }
  if (path.starts_with("/var/folders/")) start = path.contains("/T/") ? path.find("/T/") + 3 : 0;
  if (start == 0) return false;
  const auto top = path.substr(0, path.find('/', start));
  const auto beside = [&](std::string_view other) { return !other.empty() && path_under(canonical_path(other), top); };
  return !lists_of(settings).shared_temporary_names.has(top.substr(start)) && !beside(place.extra_workspace) &&
         !beside(settings.data_folder) && std::ranges::none_of(settings.workspace, beside);
}

void find_own_ground(std::string_view written, const AutoSettings& settings, const Place& place, Location& location) {
  const auto plain = place.local && location.resolved ? normalise_path(written, place.cwd) : std::nullopt;
  if (!plain) return;
  location.root = workspace_of(*plain, location.path, settings, place);
  location.in_workspace = !location.root.empty();
  const bool ordinary = location.zone == Zone::other || location.zone == Zone::temp || location.zone == Zone::home ||
                        location.zone == Zone::system;
  if (ordinary && location.in_workspace) location.zone = Zone::workspace;
  location.scratch = location.zone == Zone::temp && is_scratch(location.path, settings, place);
}

}  // namespace

std::string collapse_path(std::string_view path) {
  const bool absolute = path.starts_with('/');
  Segments kept;
  for (const auto segment : split(path, "/")) {
    if (segment == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (segment != "." && (segment != ".." || !absolute)) {
      kept.push_back(segment);
    }
    if (absolute && is_root_link(kept)) kept.clear();
  }
  std::string result;
  for (const auto segment : kept) result.append(absolute || !result.empty() ? "/" : "").append(segment);
  if (result.empty()) return absolute ? "/" : ".";
  return result;
}

std::string canonical_path(std::string_view written) {
  auto path = collapse_path(written);
  if (path.starts_with("/private/")) path.erase(0, 8);
  if (!replace_folder(path, "/users", "/home")) replace_folder(path, "/root", "/home/root");
  return path;
}

Location locate(std::string_view path, const AutoSettings& settings, const Place& place) {
  constexpr std::size_t longest_path = 4096;
  Location location;
  auto spelled = respell(path.substr(0, longest_path));
  location.resolved = path.size() <= longest_path && spelled.find_first_of("$`") == std::string::npos;
  if (!spelled.starts_with('/') && !spelled.starts_with('$') && !place.cwd.empty()) {
    spelled = respell(place.cwd) + "/" + spelled;
  }
  location.path = canonical_path(spelled);
  if (listed("/dev/null /dev/zero /dev/stdin /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2", location.path)) {
    location.zone = Zone::sink;
    return location;
  }

  const auto name = lower(location.path);
  // With no folder to start from, enough `..` reach the root.
  PathParts parts{split(name, "/"), name.starts_with('/') || name.starts_with("../../"), has_glob(name)};
  Segments& segments = parts.segments;
  std::erase(segments, "..");
  const Lists& lists = lists_of(settings);
  const auto file = base_name(name);
  location.secret =
      lists.secret_paths.may_hold(parts) || lists.secret_names.has(file) || (parts.globs && globs_keys(segments));
  location.zone = zone_by_name(lists, parts);
  location.rebuildable = location.resolved && (lists.build_output.has(file) || lists.likely_build_output.has(file) ||
                                               file.starts_with("build-"));
  if (name.starts_with('/')) {
    location.vital = is_vital(lists, segments);
    location.holds_secrets =
        (location.vital && (segments.empty() || listed("home etc proc *", segments[0]))) || name.ends_with("/.config");
  }
  find_own_ground(path, settings, place, location);
  const bool notes =
      location.zone == Zone::startup && place.local && location.resolved && lists.host_note_paths.holds(parts);
  if (notes && (!file.contains('.') || any_glob_matches("*.md *.json *.txt", file))) location.zone = Zone::notes;
  if (name.starts_with('/')) find_gateway(segments, settings, location);
  location.private_settings = location.zone != Zone::workspace && parts.rooted &&
                              in_private_settings(lists, segments) && !notes && !lists.host_reading_paths.holds(parts);
  if ((location.secret || location.private_settings) && lists.public_names.has(file)) {
    location.secret = location.private_settings = false;
  }
  return location;
}

}  // namespace mcpgate::policy
