#pragma once

#include <string_view>

#include "policy/auto/analysis.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/settings.hpp"

namespace mcpgate::policy {

// What the session has done at a path, in earlier calls and in this one so far.
class SessionTraces {
 public:
  SessionTraces(const Place& place, const Analysis& analysis) : bench_(place.bench), now_(analysis.footprint) {}

  [[nodiscard]] bool has(std::string_view path, Traces wanted) const;
  // The path or a folder above it that has one of these traces. Empty if none has.
  [[nodiscard]] std::string_view holder(std::string_view path, Traces wanted) const;
  // Whether all that is there is the session's own. `tree`: even if it is a folder.
  [[nodiscard]] bool made(std::string_view path, bool tree) const;
  // Whether an earlier call worked in the workspace that holds the place, or on the place itself.
  [[nodiscard]] bool worked_around(const Location& at) const;

 private:
  const Workbench* bench_;
  const Footprint& now_;
};

}  // namespace mcpgate::policy
