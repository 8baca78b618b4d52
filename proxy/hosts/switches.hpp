#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proxy/hosts/entry.hpp"

namespace mcpgate::hosts {

// The servers and tools of one list that the user has switched off, in its file or in those that its host reads with
// it.
class Switches {
 public:
  // `project` is the list's part of ~/.claude.json, if it is in one.
  Switches(const Settings& file, json::Value project, const std::filesystem::path& workspace);

  void apply_to(Entry& entry) const;

 private:
  void read_gemini(const Settings& file);

  std::set<std::string> servers_off_;
  std::set<std::string> lower_case_off_;
  std::optional<std::set<std::string>> only_servers_;
  // Names that hold their server's: Claude Code's mcp__SERVER__TOOL, and opencode's SERVER_TOOL.
  std::set<std::string> tools_off_;
};

}  // namespace mcpgate::hosts
