#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/rules/lint.hpp"
#include "proxy/config/config.hpp"
#include "proxy/sandbox/report.hpp"

namespace mcpgate::cli {

struct ListedServer {
  policy::KnownServer known;
  std::string error;                       // why it could not be listed
  std::optional<sandbox::Report> sandbox;  // for a stdio server
};

// The config's servers, in order. Unless `offline`, each is started or contacted, listed and ended.
std::vector<ListedServer> list_servers(const config::Config& config, bool offline);

// The built-in and custom tools of the config's agents, by name only, so that rules on them are not taken for slips.
policy::KnownServer host_tools(const config::Config& config);

}  // namespace mcpgate::cli
