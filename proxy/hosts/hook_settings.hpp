#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/hosts/settings.hpp"

namespace mcpgate::hosts {

// Longer than the hook waits with its default options, since some hosts take a timeout for a yes.
inline constexpr std::chrono::seconds usual_hook_timeout{90};

// One string for a shell. Some hosts load another's settings, and drop a separate list of arguments.
std::string shell_command(const std::vector<std::string>& words);

// The JSON that has the host run `command` at each event that the hook takes. `host` is as in `mcpgate hook HOST`.
std::string hook_settings(std::string_view host, std::string_view command,
                          std::chrono::seconds timeout = usual_hook_timeout);

// Whether this element of an event's list runs mcpgate's hook, with whichever path and options.
bool runs_hook(json::Value element);

// Codex passes over a hook until its config.toml holds the hook's digest. This gives those for `command`.
std::string codex_hook_trust(const Settings& hook_file, std::string_view command);

}  // namespace mcpgate::hosts
