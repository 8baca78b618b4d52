#include "proxy/sandbox/refused_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mcp/characters.hpp"
#include "mcp/json/writer.hpp"

namespace mcpgate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_message = 2048;
constexpr int most_paths = 4;

bool says_any(std::string_view message, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return message.contains(phrase); });
}

// Empty if no path starts there.
std::string_view path_at(std::string_view message, std::size_t slash) {
  const char before = slash == 0 ? ' ' : message[slash - 1];
  const std::string_view rest = message.substr(slash);
  if (before == '\'' || before == '"' || before == '`') return rest.substr(0, rest.find_first_of("'\"`\n"));
  return before == ' ' ? rest.substr(0, rest.find_first_of(" :,;)\n")) : "";
}

bool is_granted(const fs::path& real, const transport::Paths& granted) {
  return std::ranges::any_of(granted, [&](const fs::path& path) {
    std::error_code missing;
    return transport::is_within(real, fs::canonical(path, missing));
  });
}

std::optional<Refusal> refusal_of(const fs::path& path, bool is_denial, const transport::Confinement& confinement) {
  std::error_code unknown;
  const fs::path real = fs::weakly_canonical(path, unknown);
  if (transport::is_within_any(real, confinement.hidden) ||
      (is_denial && transport::is_within_any(real, confinement.unchangeable)))
    return Refusal{Refusal::Kind::file, path};
  if (!confinement.only_listed || real.empty() || transport::is_within(real, "/proc") ||
      is_granted(real, confinement.writable))
    return {};
  const bool exists = fs::exists(real, unknown);
  const bool is_readable = is_granted(real, confinement.readable);
  // A file that is simply missing, or the program that speaks.
  if (!fs::exists(real.parent_path(), unknown) || (is_readable && !is_denial)) return {};
  if (is_readable && exists && !fs::is_directory(real, unknown) &&
      (fs::status(real, unknown).permissions() & fs::perms::owner_exec) != fs::perms::none)
    return {};
  return Refusal{Refusal::Kind::file, path,
                 fmt::format(R"("{}": [{}])", exists && !is_readable ? "read" : "write",
                             json::quote((exists ? real : real.parent_path()).string()))};
}

}  // namespace

std::optional<Refusal> find_refused_file(std::string_view message, const transport::Confinement& confinement) {
  if (confinement.mechanism == transport::Mechanism::none) return {};
  message = message.substr(0, longest_message);
  const std::string words = mcp::lower(message);
  const bool is_denial = says_any(words, {"eacces", "erofs", "permission denied", "read-only file system"});
  // What a mount namespace leaves out is just not there.
  if (!is_denial && !says_any(words, {"enoent", "no such file", "not exist", "cannot find", "cannot access"}))
    return {};
  int tried = 0;
  for (std::size_t at = message.find('/'); at != std::string_view::npos && tried < most_paths;
       at = message.find('/', at + 1)) {
    const std::string_view path = path_at(message, at);
    if (path.size() < 2 || path.contains('\0')) continue;
    ++tried;
    if (auto refusal = refusal_of(path, is_denial, confinement)) return refusal;
  }
  return {};
}

}  // namespace mcpgate::sandbox
