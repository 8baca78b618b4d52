#include "proxy/cli/asks.hpp"

#include <fmt/format.h>

#include "mcp/json/writer.hpp"
#include "proxy/cli/listing.hpp"
#include "proxy/cli/text.hpp"

namespace mcpgate::cli {
namespace {

json::Document confirm(GatewayClient& client, json::Value ask, std::string_view answer) {
  const std::string event = json::Object()
                                .string("type", "user.tool_confirmation")
                                .string("tool_use_id", ask["id"].string())
                                .merge(answer)
                                .take();
  return client.post(
      fmt::format("/v1/sessions/{}/events", transport::percent_encode(ask["gateway"]["session_id"].string())),
      json::Object().raw("events", json::Array().raw(event).take()).take());
}

}  // namespace

std::string ask_path(std::string_view id) { return fmt::format("{}/{}", asks_path, transport::percent_encode(id)); }

std::string tool_of(json::Value ask) {
  const std::string server = text_of(ask["mcp_server_name"]);
  return server.empty() ? text_of(ask["name"]) : server + "/" + text_of(ask["name"]);
}

std::string reason_of(json::Value ask) {
  const json::Value reason = ask["gateway"]["reason"];
  std::string text = text_of(reason["code"], ask["evaluation"]["type"].string());
  if (!reason["rule"].string().empty()) text += " " + text_of(reason["rule"]);
  if (!reason["message"].string().empty()) text += ": " + text_of(reason["message"]);
  return text;
}

std::string allow_ask(GatewayClient& client, json::Value ask, std::string_view standing) {
  const json::Document sent =
      confirm(client, ask, json::Object().string("result", "allow").optional_raw("gateway", standing).take());
  std::string still_needs;
  for (const json::Value event : sent["data"].elements())
    still_needs = printable(event["gateway"]["still_needs"].string());
  return still_needs;
}

void deny_ask(GatewayClient& client, json::Value ask, std::string_view message) {
  confirm(client, ask, json::Object().string("result", "deny").optional_string("deny_message", message).take());
}

}  // namespace mcpgate::cli
