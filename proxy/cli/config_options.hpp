#pragma once

#include <optional>
#include <string>

#include "proxy/cli/command.hpp"
#include "proxy/config/load.hpp"

namespace mcpgate::cli {

// The options of commands that read a config file.
struct ConfigOptions {
  std::string file;
  std::string data;
  std::string listen;
  bool without_secrets = false;
  bool offline = false;

  // For a command that can do without a config, `needed` is false, and `file` then has no default.
  Option file_option(bool needed = true);
  Option data_option() {
    return {"--data", "The data folder (default: MCPGATE_DATA, or ~/.local/state/mcpgate)", &data};
  }
  Option listen_option() { return {"--listen", "HOST:PORT, in place of the file's gateway.listen", &listen}; }

  [[nodiscard]] config::Source source() const {
    return {
        .file = file, .listen = listen, .data_folder = data, .without_secrets = without_secrets, .offline = offline};
  }
  // Prints every error to stderr, after which the command should return Exit::usage.
  [[nodiscard]] std::optional<config::Config> load() const { return load(source()); }
  static std::optional<config::Config> load(const config::Source& source);
};

// Says on stderr which references were left out.
void note_unresolved(const config::Config& config);

}  // namespace mcpgate::cli
