#pragma once

#include <string>
#include <vector>

#include "proxy/config/config.hpp"
#include "proxy/config/expander.hpp"
#include "proxy/config/source_file.hpp"

namespace mcpgate::config {

// Reads the rules, limits and lists of `gateway` and of its rule files, which it appends to `files`. The servers must
// have been read. Returns a JSON object with the SHA-256 of each list's file, or nothing if there is none.
std::string read_rules(json::Reader& reader, Expander& expander, json::Fields& gateway,
                       const std::vector<std::string>& more_files, std::vector<SourceFile>& files, Config& config);

}  // namespace mcpgate::config
