#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "proxy/hosts/server_list.hpp"
#include "proxy/hosts/step.hpp"

namespace mcpgate::hosts {

// How hosts reach the gateway.
struct Wiring {
  std::string program;
  std::vector<std::string> options;  // for the bridge and the hook
  std::filesystem::path project;     // whose own files are looked at; may be empty
  bool changes_project = false;
};

// What `setup` finds of one host, and would write. Making it changes nothing on the disk.
struct Plan {
  struct Change {
    std::string before;
    Settings file;  // as it will be
    std::vector<Step> steps;
  };
  struct Server {
    enum class State : std::uint8_t { behind, moving, left };
    std::string name;
    std::filesystem::path file;
    State state = State::left;
    std::string detail;  // its name in the gateway, or why it is left
    bool is_disabled = false;
  };
  enum class Hook : std::uint8_t { none, installed, installing, failed };

  Host host;
  std::vector<Server> servers;
  Hook hook = Hook::none;
  std::vector<Change> changes;
  std::vector<std::string> faults;  // each begins with a file's path

  // The host's servers join `list`.
  static Plan make(Host host, const Wiring& wiring, ServerList& list);
};

}  // namespace mcpgate::hosts
