#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "proxy/cli/gateway_client.hpp"

namespace mcpgate::cli {

// The gateway's session for one of a host's own. It is found or made on first use. Throws as GatewayClient does.
class HookSession {
 public:
  struct Verdict {
    std::string event_id;
    bool allowed = false;
    bool examined = false;  // by `auto` or a person, not just let through
    std::string message;    // why it is not allowed
  };

  HookSession(ClientOptions gateway, std::chrono::seconds patience, std::string external_id, std::string cwd);

  void send_message(std::string_view text);
  // Waits up to `wait` for a person.
  Verdict submit(std::string_view tool, std::string_view input, std::chrono::seconds wait, bool unmapped = false);
  // Only records the call, and gives its event's id.
  std::string record(std::string_view tool, std::string_view input);
  void report(std::string_view event_id, std::string_view text, bool is_error);
  void announce(std::string_view tool_use_id);
  void end_turn();

 private:
  // `root` is /v1 or /v1/gateway.
  std::string path(std::string_view root, std::string_view rest);
  json::Document post(std::string_view root, std::string_view rest, std::string body);
  json::Document post_tool_use(std::string_view tool, std::string_view input, bool unmapped);
  void send_event(std::string_view event);

  ClientOptions gateway_;
  std::chrono::seconds patience_;
  std::string external_id_;
  std::string cwd_;
  std::unique_ptr<GatewayClient> client_;
  std::string id_;
};

}  // namespace mcpgate::cli
