#pragma once

#include <string>
#include <vector>

#include "proxy/config/config.hpp"
#include "proxy/config/expander.hpp"

namespace mcpgate::config {

// Reads the `sandbox` of each server. What its paths would expose is known only once the whole file is read.
class SandboxReader {
 public:
  SandboxReader(Reader& reader, Expander& expander) : reader_(reader), expander_(expander) {}

  Sandbox read(json::Value value);
  // Sets the config's `private_paths`, and finds fault with the listed paths that would expose one.
  // `policy_files` are the config and its rule files.
  void finish(Config& config, std::vector<std::filesystem::path> policy_files, bool config_holds_secrets);

 private:
  std::vector<std::string> read_paths(json::Value list);

  Reader& reader_;
  Expander& expander_;
  std::vector<std::pair<json::Value, std::string>> listed_;
};

}  // namespace mcpgate::config
