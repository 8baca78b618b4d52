#include "proxy/cli/config_options.hpp"

#include <fmt/format.h>

#include "proxy/cli/text.hpp"

namespace mcpgate::cli {

void note_unresolved(const config::Config& config) {
  if (config.unresolved.empty()) return;
  fmt::print(stderr, "note: left out, since they are not at hand here: {}\n",
             printable(fmt::format("{}", fmt::join(config.unresolved, ", "))));
}

std::optional<config::Config> ConfigOptions::load(const config::Source& source) {
  auto loaded = config::load(source);
  if (loaded) note_unresolved(*loaded);
  if (loaded) return *std::move(loaded);
  for (const std::string& error : loaded.error()) fmt::print(stderr, "{}\n", printable(error));
  return {};
}

}  // namespace mcpgate::cli
