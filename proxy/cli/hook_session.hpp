#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "proxy/cli/gateway_client.hpp"
#include "proxy/cli/hook_notes.hpp"
#include "proxy/cli/hook_tools.hpp"

namespace mcpgate::cli {

// The gateway's session for one of a host's own. It is found or made on first use. Throws as GatewayClient does.
class HookSession {
 public:
  struct Verdict {
    enum class State : std::uint8_t { allowed, denied, pending };
    std::string event_id;
    State state = State::pending;
    bool by_auto = false;
    bool asked = false;
    bool is_repeat = false;  // it has taken over the ask of an earlier call
    std::string reason;      // why it asks
    std::string message;     // for the model, if it is not allowed
    std::string url;         // of its ask
    bool host_may_answer = false;
  };
  struct Place {
    std::string cwd;
    std::string project;
  };

  HookSession(ClientOptions gateway, std::chrono::seconds patience, std::string external_id, Place place,
              const HookNotes& notes);

  void send_message(std::string_view text);
  // It does not wait for a person. An `unmapped` call is only recorded, unless a stop denies it.
  Verdict submit(const MappedCall& call, bool unmapped = false);
  // Only once can this find an ask allowed.
  void await(Verdict& verdict, std::chrono::milliseconds wait);
  // Only records the call, and gives its event's id.
  std::string record(std::string_view tool, std::string_view input);
  // With `answered_in_host`, the result also tells that the host's prompt allowed the call.
  void report(std::string_view event_id, std::string_view text, bool is_error, bool answered_in_host = false);
  void report_refusal_in_host(std::string_view event_id);
  void announce(std::string_view tool_use_id);
  void end_turn();

 private:
  using Request = std::function<json::Document(const std::string& session_path)>;
  json::Document in_session(const Request& request);
  // `root` is /v1 or /v1/gateway.
  json::Document post(std::string_view root, std::string_view rest, const std::string& body);
  json::Document post_tool_use(const MappedCall& call, bool unmapped);
  void send_events(std::string_view events);

  ClientOptions gateway_;
  std::chrono::seconds patience_;
  std::string external_id_;
  Place place_;
  const HookNotes& notes_;
  std::unique_ptr<GatewayClient> client_;
  std::string id_note_;
  std::string id_;
};

}  // namespace mcpgate::cli
