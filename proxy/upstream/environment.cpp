#include "proxy/upstream/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "proxy/config/project.hpp"
#include "transport/http.hpp"

namespace mcpgate::upstream {
namespace {

// Whole names, since prefixes such as NPM_CONFIG_ and UV_ also cover tokens. Tools read several in either case.
constexpr auto inherited_names = std::to_array<std::string_view>(
    {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE",
     "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
     // Proxies and private certificate authorities.
     "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
     "REQUESTS_CA_BUNDLE",
     // Where npx and uvx get and keep packages.
     "NPM_CONFIG_REGISTRY", "NPM_CONFIG_CACHE", "NPM_CONFIG_CAFILE", "PIP_INDEX_URL", "UV_INDEX_URL",
     "UV_DEFAULT_INDEX", "UV_CACHE_DIR", "UV_NATIVE_TLS"});

}  // namespace

std::vector<std::string> child_environment(const char* const* inherited, const config::StringMap& configured) {
  std::vector<std::string> entries;
  for (; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('='));
    const auto is_it = [name](std::string_view known) { return transport::equal_ignoring_case(name, known); };
    if (!configured.contains(name) && std::ranges::any_of(inherited_names, is_it)) entries.emplace_back(entry);
  }
  for (const auto& [name, value] : configured) entries.emplace_back(name).append("=").append(value);
  return entries;
}

sandbox::Program program_of(const config::Server& server, config::StringMap from_vault) {
  std::error_code shows_at_the_start;
  if (config::follows_project(server))
    std::filesystem::create_directories(config::project_stand_in(), shows_at_the_start);
  from_vault.insert(server.env.begin(), server.env.end());
  sandbox::Program program{.command = server.command, .arguments = server.args, .directory = server.cwd};
  for (const std::string& entry : child_environment(environ, from_vault)) {
    const std::size_t sign = entry.find('=');
    program.environment.emplace(entry.substr(0, sign), entry.substr(sign + 1));
  }
  return program;
}

}  // namespace mcpgate::upstream
