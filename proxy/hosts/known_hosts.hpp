#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "proxy/hosts/edit.hpp"

// The settings files of agent hosts, for `setup` and `import`. A Host says where they are. Settings reads one, JSON or
// TOML, and edits it in place. An Entry is a server in it, and a ServerList turns entries into a gateway's servers.
// A Plan is all that `setup` would write, and the Record of what it wrote lets that be undone.
namespace mcpgate::hosts {

// How a host's strings refer to variables.
enum class Notation : std::uint8_t {
  none,
  braces,    // ${NAME}, ${env:NAME}
  dollars,   // also $NAME
  opencode,  // {env:NAME}
  unknown,   // braces, and $NAME as a whole value
};

struct Host {
  std::string_view name;  // as in `--host` and `hook`
  std::string_view title;
  std::string_view program;  // its command, if it has one
  Notation notation = Notation::braces;
  std::vector<Path> lists;  // where its files list servers

  std::filesystem::path folder;  // it exists once the host has run
  std::vector<std::filesystem::path> server_files;
  std::filesystem::path hook_file;              // empty if it has no hooks
  std::vector<std::string_view> project_files;  // from a project's root

  [[nodiscard]] bool is_installed() const;
};

// With this user's paths.
std::vector<Host> known_hosts();
// For a file that may be any host's: all hosts' lists, and the notation that its name and content suggest.
Host host_for_file(const std::filesystem::path& file, json::Value root);

}  // namespace mcpgate::hosts
