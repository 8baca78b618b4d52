#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "proxy/cli/command.hpp"

namespace mcpgate::cli {

// Puts those hosts back, or with none named all. The gateway goes with the last of them.
Exit undo_setup(const std::filesystem::path& data_folder, const std::vector<std::string>& only_hosts, bool dry_run);

}  // namespace mcpgate::cli
