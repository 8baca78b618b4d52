#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proxy/hosts/known_hosts.hpp"
#include "proxy/hosts/settings.hpp"

namespace mcpgate::hosts {

// One server of a host's file, in the same form for all hosts. It lives no longer than the file's Settings.
struct Entry {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  std::string name;
  Path path;
  json::Value written;
  std::string list;                 // the same for entries that stand side by side
  std::filesystem::path workspace;  // the project that it is for; empty if it is for all

  // These refer to variables as ${…}, whatever the host does. `literal_opening` stands for a "${" that is only text.
  std::vector<std::string> command;  // with its arguments
  std::string cwd;
  Pairs env;
  std::string url;
  Pairs headers;

  std::optional<std::vector<std::string>> only_tools;
  std::vector<std::string> tools_off;

  bool is_bridge = false;
  bool is_disabled = false;
  std::string why_left_out;  // empty if the gateway can serve it

  // The same for entries that start the same command.
  [[nodiscard]] std::string launch_line() const;
};

inline constexpr std::string_view literal_opening = "${{}";

std::vector<Entry> entries_in(const Settings& file, const Host& host);

// What makes the entry start `command` in place of its server. Its other keys stay.
std::vector<Edit> edits_to_launch(const Entry& entry, const Host& host, std::vector<std::string> command);

}  // namespace mcpgate::hosts
