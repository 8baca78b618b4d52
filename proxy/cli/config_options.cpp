#include "proxy/cli/config_options.hpp"

#include <fmt/format.h>

#include "proxy/cli/text.hpp"
#include "proxy/config/data_folder.hpp"

namespace mcpgate::cli {

void note_unresolved(const config::Config& config) {
  if (config.unresolved.empty()) return;
  fmt::print(stderr, "note: left out, since they are not at hand here: {}\n",
             printable(fmt::format("{}", fmt::join(config.unresolved, ", "))));
}

Option ConfigOptions::file_option(bool needed) {
  if (!needed) return {"-c,--config", "The config file", &file};
  file = config::default_config_file();
  return {"-c,--config", "The config file (default: ~/.config/mcpgate/gateway.json)", &file};
}

std::optional<config::Config> ConfigOptions::load(const config::Source& source) {
  std::error_code missing;
  if (source.file == config::default_config_file() && !std::filesystem::exists(source.file, missing))
    throw UsageError(source.file.string() + " does not exist; give --config FILE, or run `mcpgate setup`");
  auto loaded = config::load(source);
  if (loaded) note_unresolved(*loaded);
  if (loaded) return *std::move(loaded);
  for (const std::string& error : loaded.error()) fmt::print(stderr, "{}\n", printable(error));
  return {};
}

}  // namespace mcpgate::cli
