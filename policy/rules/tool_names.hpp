#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/rules/text_pattern.hpp"

namespace mcpgate::policy {

// A name that hosts see in place of a tool's own.
struct ToolAlias {
  std::string server;
  std::string tool;
  std::string alias;
};

// An entry of `tools` or `except_tools`. It knows a tool by its own name, and by those that hosts show for it:
// `server__tool`, `mcp__gateway__server__tool`, an alias, and `WebFetch` for the built-in `web_fetch`.
class ToolName {
 public:
  ToolName(TextPattern glob, std::span<const ToolAlias> aliases);

  [[nodiscard]] bool matches(std::string_view server, std::string_view tool) const;
  [[nodiscard]] const TextPattern& glob() const { return glob_; }

 private:
  TextPattern glob_;
  // Only a glob that spells the "__" is tried on combined names, or `git*` would take in all of a server "github".
  std::vector<TextPattern> combined_;
  std::vector<ToolAlias> aliased_;
};

}  // namespace mcpgate::policy
