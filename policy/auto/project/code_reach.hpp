#pragma once

#include <string>
#include <string_view>

#include "policy/auto/analysis.hpp"
#include "policy/auto/settings.hpp"

// Code is not parsed. It is searched for the signs that the packs list, and the commands in it are judged as commands.
namespace mcpgate::policy {

struct Code {
  std::string_view text;
  std::string_view file;      // Location::path; empty if it runs at once
  std::string_view replaced;  // the text that it takes the place of, whose lines are not the session's doing
  bool loose = false;         // the text only holds the code, as a `sed` command does
};

// How the code reaches beyond the workspace, as in "uses the network". Empty if it shows no sign of that.
std::string reach_of_code(const Code& code, const AutoSettings& settings, const Place& place, mcp::WorkBudget& budget);

// The same for a word that project code is given, which it may run.
std::string reach_of_argument(std::string_view word, const AutoSettings& settings, const Place& place,
                              mcp::WorkBudget& budget);

}  // namespace mcpgate::policy
