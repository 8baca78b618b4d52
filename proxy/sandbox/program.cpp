#include "proxy/sandbox/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "transport/http.hpp"
#include "transport/linux/launch.hpp"

namespace mcpgate::sandbox {
namespace {

namespace fs = std::filesystem;
using transport::Paths;

constexpr auto interpreters = std::to_array<std::string_view>(
    {"node", "nodejs", "python", "pypy", "bun", "deno", "tsx", "ruby", "perl", "php", "java", "dotnet", "sh", "bash"});
// Beside a bin folder. Not share, which under ~/.local holds the user's data.
constexpr auto parts_of_a_prefix =
    std::to_array<std::string_view>({"bin", "lib", "lib64", "libexec", "conf", "ssl", "pyvenv.cfg"});
constexpr auto marks_of_a_package = std::to_array<std::string_view>({"package.json", "pyproject.toml", "deno.json"});
constexpr auto users_of_privileges = std::to_array<std::string_view>(
    {"podman", "podman-compose", "nerdctl", "apptainer", "singularity", "distrobox", "toolbox", "snap"});

bool is_there(const fs::path& path) {
  std::error_code missing;
  return fs::exists(path, missing);
}

fs::path real_path(const fs::path& path) {
  std::error_code missing;
  return fs::canonical(path, missing);
}

bool is_executable(const fs::path& file) {
  std::error_code missing;
  return fs::is_regular_file(file, missing) && ::access(file.c_str(), X_OK) == 0;
}

// Empty unless it starts with #!.
std::string start_of_script(const fs::path& file) {
  std::string start(512, '\0');
  if (std::error_code missing; fs::is_regular_file(file, missing))
    std::ifstream(file).read(start.data(), std::ssize(start));
  return start.starts_with("#!") ? start.substr(2) : "";
}

std::string interpreter_of(const fs::path& script) {
  const std::string start = start_of_script(script);
  std::istringstream words(start.substr(0, start.find('\n')));
  std::string word;
  while (words >> word && (word.ends_with("/env") || word.starts_with('-') || word.contains('='))) {
  }
  return word;
}

// Node looks for packages in each node_modules above a file.
void add_surroundings(const fs::path& file, const fs::path& home, Paths& paths) {
  paths.push_back(file);
  const fs::path folder = file.parent_path();
  if (folder.filename() == "bin") {
    for (const std::string_view part : parts_of_a_prefix) paths.push_back(folder.parent_path() / part);
  }
  // Version managers such as pyenv keep what they installed beside their shims.
  if (folder.filename() == "shims") paths.push_back(folder.parent_path());
  bool in_package = file.string().contains("/node_modules/") || folder.filename() == "bin";
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    paths.push_back(above / "node_modules");
    if (in_package || transport::is_within(home, above)) continue;
    in_package = std::ranges::any_of(marks_of_a_package, [&](std::string_view mark) { return is_there(above / mark); });
    if (in_package) paths.push_back(above);
  }
}

void add_with_links(const fs::path& file, const fs::path& home, Paths& paths) {
  const fs::path real = real_path(file);
  if (real.empty()) return;
  paths.push_back(file);
  add_surroundings(real, home, paths);
  // A virtual environment's python is a link out of it.
  for (const fs::path& link : transport::links_on_the_way(file)) {
    if (real_path(link) == real) add_surroundings(link, home, paths);
  }
}

}  // namespace

std::string Program::variable(std::string_view name) const {
  const auto found = std::ranges::find_if(
      environment, [&](const auto& entry) { return transport::equal_ignoring_case(entry.first, name); });
  return found == environment.end() ? "" : found->second;
}

fs::path Program::resolve(const fs::path& path) const {
  std::error_code no_folder;
  return (directory.empty() ? fs::current_path(no_folder) : fs::path(directory)) / path;
}

fs::path Program::locate(const std::string& program) const {
  transport::ChildOptions search = options();
  search.command = program;
  const std::string found = program.empty() ? "" : transport::find_program(search);
  return found.empty() ? fs::path() : resolve(found);
}

transport::ChildOptions Program::options() const {
  transport::ChildOptions options{.command = command, .arguments = arguments, .directory = directory};
  for (const auto& [name, value] : environment) options.environment.emplace_back(name).append("=").append(value);
  return options;
}

Paths Program::installation_of(const fs::path& executable) const {
  constexpr int most_interpreters = 4;
  Paths paths;
  fs::path next = executable;
  for (int depth = 0; depth < most_interpreters && is_executable(next); ++depth) {
    add_with_links(next, variable("HOME"), paths);
    next = locate(interpreter_of(next));
  }
  std::erase_if(paths, std::not_fn(is_there));
  return paths;
}

Paths Program::installation() const {
  Paths paths = installation_of(locate(command));
  const std::string own_name = name();
  const std::string_view without_version = std::string_view(own_name).substr(0, own_name.find_first_of("0123456789"));
  if (std::ranges::count(interpreters, without_version) == 0) return paths;
  for (const std::string& argument : arguments) {
    // With these the code is no file, and a later argument is data.
    if (argument == "-c" || argument == "-e" || argument == "-m") break;
    std::error_code missing;
    const fs::path script = resolve(argument);
    const bool is_package = !argument.empty() && is_there(script / "package.json") && own_name.starts_with("node");
    if (!is_package && !fs::is_regular_file(script, missing)) continue;
    add_with_links(is_package ? script / "package.json" : script, variable("HOME"), paths);
    break;
  }
  std::erase_if(paths, std::not_fn(is_there));
  return paths;
}

Paths Program::named_folders() const {
  Paths folders;
  const auto add = [&](const fs::path& path) {
    std::error_code missing;
    if (fs::is_directory(path, missing)) folders.push_back(real_path(path));
  };
  const auto consider = [&](std::string_view text) {
    if (text.empty()) return;
    const fs::path path = resolve(text);
    add(path);
    // A file that it may be about to make.
    if (text.starts_with('/') && !is_there(path) && path.parent_path().has_relative_path()) add(path.parent_path());
  };
  // Services start in the root folder, and keep nothing there.
  if (real_path(resolve(".")).has_relative_path()) add(resolve("."));
  for (const std::string_view argument : arguments)
    consider(argument.substr(argument.starts_with('-') ? argument.find('=') + 1 : 0));
  for (const auto& [variable_name, value] : environment) {
    if (value.starts_with('/') && !value.contains(':')) consider(value);
  }
  return folders;
}

bool Program::needs_privileges() const {
  const fs::path real = real_path(locate(command));
  std::error_code missing;
  return std::ranges::count(users_of_privileges, real.filename().string()) != 0 ||
         (!real.empty() && (fs::status(real, missing).permissions() & fs::perms::set_uid) != fs::perms::none) ||
         (name() == "docker" && start_of_script(real).contains("podman"));
}

}  // namespace mcpgate::sandbox
