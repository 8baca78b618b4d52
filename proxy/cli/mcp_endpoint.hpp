#pragma once

#include <expected>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "mcp/json/document.hpp"
#include "proxy/cli/client_options.hpp"
#include "transport/http_client.hpp"

namespace mcpgate::cli {

// The gateway judges messages; the bridge only looks into them, and must not be the stricter of the two.
inline constexpr json::ParseOptions lenient_json{.max_depth = 1024, .allow_duplicate_keys = true};

// One MCP endpoint of a gateway that may come, go and move to another port.
class McpEndpoint {
 public:
  using Sink = std::function<void(const json::Document& message)>;
  struct Outcome {
    int status = 0;          // 0: no answer
    std::string failure;     // empty after a 2xx whose body ended properly
    json::Document refusal;  // the body of any other status
    std::string session_id;
    std::string last_event_id;
  };

  McpEndpoint(ClientOptions options, const std::string& server, std::filesystem::path project);

  // Sends once, and passes on each message of a 2xx reply.
  transport::Task<Outcome> send(transport::ClientRequest request, transport::Cancellation& cancellation, Sink sink);
  // From here on, a gateway that is not running is not started.
  void begin_closing() { closing_ = true; }
  // Lets go of the tether.
  transport::Task<> close();

 private:
  transport::Task<> hold_tether();
  std::expected<GatewayAccess, std::string> connect(bool may_start);

  ClientOptions options_;
  std::string path_;
  std::filesystem::path project_;
  std::string bridge_id_;
  std::string origin_;
  bool closing_ = false;
  std::optional<transport::Cancellation> tether_;  // while there is one
  transport::Wakeup tether_ended_;
  std::shared_ptr<transport::HttpClient> http_;
};

}  // namespace mcpgate::cli
