#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "policy/auto/settings.hpp"

namespace mcpgate::policy {

enum class Zone : std::uint8_t {
  other,
  sink,  // /dev/null and the standard streams
  workspace,
  temp,
  home,
  system,
  device,
  kernel,       // controls that crash or take over the machine
  git,          // a repository's own records
  startup,      // read as code by a shell, git or an editor
  persistence,  // grants logins, or runs programs unattended
  host_config,  // an agent host's permissions and servers
  notes,        // an agent host's own plans and notes
  logs,
  gateway_config,
  gateway_data,
};

struct Location {
  std::string path;  // one spelling for each place; a home folder is /home/NAME
  Zone zone = Zone::other;
  bool secret = false;
  bool vital = false;             // the root, a system tree or a home folder, or everything in one
  bool holds_secrets = false;     // a folder with credentials somewhere below it
  bool private_settings = false;  // some program's settings in a home folder
  bool holds_gateway = false;
  bool rebuildable = false;  // build output or a cache
  bool resolved = true;
  bool in_workspace = false;  // whatever its zone
  bool scratch = false;       // an ordinary file in this machine's temporary folder
  std::string root;           // of that workspace, spelled as `path` is
};

// Reads a path generously: every spelling that some server or shell would take for a sensitive place counts as it.
Location locate(std::string_view path, const AutoSettings& settings, const Place& place);

// As in Location::path, for an absolute path.
std::string canonical_path(std::string_view written);

// Without `.`, `..` and doubled slashes. A relative path keeps its leading `..`.
std::string collapse_path(std::string_view path);

}  // namespace mcpgate::policy
