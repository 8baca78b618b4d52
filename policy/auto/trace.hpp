#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace mcpgate::policy {

// What a session has done at a path.
using Traces = std::uint16_t;
namespace trace {
enum : Traces {
  workspace = 1U << 0,    // a host has worked from this folder
  edited = 1U << 1,       // wrote or made it
  made_file = 1U << 2,    // so deleting it loses nothing of the user's
  made_folder = 1U << 3,  // likewise, with all below it
  new_folder = 1U << 4,   // made it, if the call succeeds
  suspect = 1U << 5,      // fetched it, or filled it with text that would reach out if it were run
  vetted = 1U << 6,       // runs it, which a person must approve if it is suspect
  no_script = 1U << 10,   // filled it with text that was not read as shell code
  shown = 1U << 11,       // reads this settings file, which a person must approve the first time
  // These hold for each folder above the path too.
  seen = 1U << 7,
  worked = 1U << 8,  // changed something, or used the repository
  kept = 1U << 9,    // moved something here that it did not make
};
inline constexpr Traces spreading = seen | worked | kept;
}  // namespace trace

// What a call leaves behind that bears on later calls.
struct Footprint {
  std::map<std::string, Traces, std::less<>> traces;  // by Location::path
  std::string planted;  // how code that it writes reaches out: "a.py, which uses the network"
  bool fetches_code = false;
  bool changes_files = false;
  bool changes_packages = false;  // a list of what to install
  bool reads_outside = false;
  bool reads_suspect = false;
  bool reads_no_script = false;
  bool writes_code = false;
  bool writes_commands = false;  // a shell script or a build file

  void mark(std::string_view path, Traces added) { traces[std::string(path)] |= added; }
};

}  // namespace mcpgate::policy
