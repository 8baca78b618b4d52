#pragma once

#include <cstdint>
#include <string>

#include "proxy/cli/client_options.hpp"
#include "proxy/cli/hook_hosts.hpp"

namespace mcpgate::cli {

struct HookOptions {
  static constexpr std::int64_t not_given = INT64_MIN;
  static constexpr std::int64_t usual_wait_seconds = 50;

  ClientOptions gateway;
  std::string key_file;
  std::int64_t wait_seconds = not_given;
  std::int64_t timeout_seconds = 10;
  bool skip_prompts = false;
};

// Takes one event of any host to the gateway. Throws if that fails.
HookAnswer answer_hook_event(const HookOptions& options, const HookEvent& event);

}  // namespace mcpgate::cli
