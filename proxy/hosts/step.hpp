#pragma once

#include <expected>
#include <string>
#include <vector>

#include "proxy/hosts/entry.hpp"

namespace mcpgate::hosts {

// One change that `setup` made to a file, with all that it takes to undo it. It is known twice: by its meaning, which
// survives any later edit of the file, and by its bytes, which bring the layout back too.
struct Step {
  // An entry that now starts the bridge.
  struct Bridged {
    Path path;
    std::string before;  // as it was written
    std::string after;
    std::string launch_line;
  };
  // Whole lines.
  struct Hunk {
    std::size_t at = 0;  // in the new text
    std::string before;
    std::string after;
  };

  std::vector<Bridged> bridged;
  std::vector<Edit> added;
  std::vector<Hunk> hunks;

  // Makes the edits, and gives the step. `bridged` are the entries that they turn to the bridge; without any, all the
  // edits must be additions.
  static std::expected<Step, std::string> take(Settings& file, const Host& host, const std::vector<Edit>& edits,
                                               const std::vector<const Entry*>& bridged = {});
  // Edits made since then stay. A file that the step never reached stays as it is.
  [[nodiscard]] std::expected<Settings, std::string> undone(const Settings& file, const Host& host) const;

  [[nodiscard]] std::string json() const;
  static Step from_json(json::Value saved);
};

}  // namespace mcpgate::hosts
