#include "transport/linux/launch.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

#include "transport/url.hpp"

namespace mcpgate::transport {
namespace {

namespace fs = std::filesystem;

// Empty if there is none. posix_spawnp would search our own PATH, not the child's.
std::string find_program(const ChildOptions& options) {
  if (options.command.contains('/')) return options.command;
  std::string_view path = "/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view variable : options.environment) {
    if (variable.starts_with("PATH=")) path = variable.substr(5);
  }
  for (const std::string_view folder : split(path, ':')) {
    const fs::path program = fs::path(folder) / options.command;
    const fs::path from_here = options.directory / program;
    std::error_code ignored;
    if (!folder.empty() && fs::is_regular_file(from_here, ignored) && ::access(from_here.c_str(), X_OK) == 0) {
      return program;
    }
  }
  return {};
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1, nullptr);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

bool open_pipe(UniqueFd& reader, UniqueFd& writer) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  reader = UniqueFd(ends[0]);
  writer = UniqueFd(ends[1]);
  return true;
}

// Returns an errno value, or 0.
int spawn_leader(pid_t& pid, const std::string& program, ChildOptions options, const std::array<UniqueFd, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd].get(), fd);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  if (!options.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  options.arguments.insert(options.arguments.begin(), options.command);
  const int error = ::posix_spawn(&pid, program.c_str(), &actions, &attributes, pointers_to(options.arguments).data(),
                                  pointers_to(options.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

std::expected<Launched, std::string> launch(const ChildOptions& options) {
  const auto failure = [&](const std::string& reason) {
    return std::unexpected("cannot start " + options.command + ": " + reason);
  };
  const auto has_nul = [](const std::string& text) { return text.contains('\0'); };
  if (has_nul(options.command) || has_nul(options.directory) || std::ranges::any_of(options.arguments, has_nul) ||
      std::ranges::any_of(options.environment, has_nul)) {
    return failure("an argument or variable holds a NUL character");
  }
  if (std::error_code ignored; !options.directory.empty() && !fs::is_directory(options.directory, ignored)) {
    return failure("there is no folder " + options.directory);
  }
  const std::string program = find_program(options);
  if (program.empty()) return failure("not found in PATH");

  Launched child;
  std::array<UniqueFd, 3> theirs;
  if (!open_pipe(theirs[0], child.input) || !open_pipe(child.output, theirs[1]) ||
      !open_pipe(child.errors, theirs[2])) {
    return failure(describe_errno(errno));
  }
  for (const UniqueFd* ours : {&child.input, &child.output, &child.errors}) ::fcntl(ours->get(), F_SETFL, O_NONBLOCK);
  if (const int error = spawn_leader(child.pid, program, options, theirs)) return failure(describe_errno(error));

  child.exit = UniqueFd(static_cast<int>(::syscall(SYS_pidfd_open, child.pid, 0)));
  if (!child.exit) {
    const int error = errno;
    ::kill(-child.pid, SIGKILL);
    ::waitpid(child.pid, nullptr, 0);
    return failure("pidfd_open: " + describe_errno(error));
  }
  return child;
}

}  // namespace mcpgate::transport
