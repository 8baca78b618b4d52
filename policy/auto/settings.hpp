#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/effects.hpp"

namespace mcpgate::policy {

struct Packs;
class Workbench;

// An entry of `auto.tools`: what an operator says that some tools do. The lists hold globs.
struct DeclaredTool {
  std::vector<std::string> servers;  // empty: any
  std::vector<std::string> tools;
  Effects effects;
};

struct AutoSettings {
  std::vector<std::string> workspace;
  std::vector<std::string> trusted_servers;
  std::vector<std::string> trusted_hosts;
  // The gateway's own files, as absolute paths.
  std::string data_folder;
  std::vector<std::string> config_files;
  bool ask_for_project_code = false;
  std::shared_ptr<const Packs> packs;  // null: only the built-in ones
  std::vector<std::string> pack_digests;
  std::vector<DeclaredTool> tools;
};

// Where a call runs.
struct Place {
  bool local = false;    // a stdio server or the host itself: `workspace` applies
  bool trusted = false;  // the server's readOnlyHint counts
  std::string_view cwd;  // empty: unknown
  std::string_view extra_workspace;
  const Workbench* bench = nullptr;  // what the session has done there so far
  int nesting = 0;                   // how many texts of code this command lies in
};

}  // namespace mcpgate::policy
