#pragma once

#include <expected>
#include <filesystem>
#include <string>
#include <vector>

#include "proxy/config/config.hpp"

// load() turns files into a Config. Each *_reader.cpp reads one part and notes every fault with its place. The Expander
// fills in references, and remembers which of them are secrets. Rules come from the user's files, the administrator's,
// and signed bundles.
namespace mcpgate::config {

// What the command line says.
struct Source {
  std::filesystem::path file;
  std::string listen;
  std::filesystem::path data_folder;
  // For commands that only decide: a variable or a file that is not at hand is noted in `unresolved`, and is no error.
  bool without_secrets = false;
  std::vector<std::string> more_rule_files;
  std::string text;      // if set, it stands for the content of `file`
  bool offline = false;  // a bundle that has no copy here is not fetched
};

// All of a file's errors, each as "FILE:LINE:COLUMN: /json/pointer: cause". Writes nothing.
std::expected<Config, std::vector<std::string>> load(const Source& source);

}  // namespace mcpgate::config
