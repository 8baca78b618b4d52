#pragma once

#include <vector>

#include "policy/rules/named_path.hpp"

namespace mcpgate::policy {

// Every way in which a call names files, for rules with `"target": "path"`.
struct CallPaths {
  // What it is known to use. A pattern counts here as far as it is aimed.
  std::vector<NamedPath> named;
  // What it sweeps up on the way: all below a folder, and all that a pattern matches.
  std::vector<NamedPath> swept;
  // The words of its commands and code, any of which a program may open.
  std::vector<NamedPath> mentioned;
  // The relative ones among them, and a name beside them that no rule is about.
  std::vector<NamedPath> mentioned_nearby;
  NamedPath neighbour;
};

CallPaths paths_of(Subject& subject);

}  // namespace mcpgate::policy
