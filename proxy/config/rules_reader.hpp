#pragma once

#include <string>
#include <vector>

#include "policy/rules/parse.hpp"
#include "proxy/config/expander.hpp"
#include "proxy/config/load.hpp"
#include "proxy/config/source_file.hpp"

namespace mcpgate::config {

struct ReadRules {
  std::vector<policy::ParsedRules> sets;  // of this machine's files
  std::string list_digests;               // a JSON object with the SHA-256 of each list's file, or nothing
  std::vector<std::string> globs;         // a file that an agent made there would be read at the next load
  std::vector<std::string> errors;        // that have no place in a file
};

// Reads the rules, limits, lists, checkers and bundles of the administrator's files, of `gateway` and of their rule
// files, and appends those to `files`. The servers and the sinks must have been read.
ReadRules read_rules(Reader& reader, Expander& expander, Fields& gateway, const Source& source,
                     std::vector<SourceFile>& files, Config& config);

}  // namespace mcpgate::config
