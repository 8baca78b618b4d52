#include "proxy/cli/hook_session.hpp"

#include <fmt/format.h>

#include "mcp/json/writer.hpp"

namespace mcpgate::cli {
namespace {

constexpr std::string_view official_root = "/v1";
constexpr std::string_view own_root = "/v1/gateway";
// More than `auto` reads of one result, so that it knows when it has not seen all.
constexpr std::size_t longest_reported_text = std::size_t{2} << 20U;

std::string text_blocks(std::string_view text) {
  if (text.empty()) return "[]";
  return json::Array().raw(json::Object().string("type", "text").string("text", text).take()).take();
}

std::string id_in(const json::Document& reply) {
  if (reply["id"].string().empty()) throw ApiError(0, "the gateway's answer has no id");
  return std::string(reply["id"].string());
}

}  // namespace

HookSession::HookSession(ClientOptions gateway, std::chrono::seconds patience, std::string external_id, std::string cwd)
    : gateway_(std::move(gateway)), patience_(patience), external_id_(std::move(external_id)), cwd_(std::move(cwd)) {}

std::string HookSession::path(std::string_view root, std::string_view rest) {
  if (id_.empty()) {
    client_ = std::make_unique<GatewayClient>(gateway_, config::Role::host);
    client_->patience = patience_;
    json::Object settings;
    settings.string("external_id", external_id_).optional_string("cwd", cwd_);
    settings.boolean("always_accept_messages", true).boolean("host_key_only", true);
    id_ = id_in(client_->post(
        "/v1/sessions",
        json::Object().raw("async_tools", R"({"type":"enabled"})").raw("gateway", settings.take()).take()));
  }
  return fmt::format("{}/sessions/{}/{}", root, transport::percent_encode(id_), rest);
}

json::Document HookSession::post(std::string_view root, std::string_view rest, std::string body) {
  const std::string target = path(root, rest);
  return client_->post(target, std::move(body));
}

json::Document HookSession::post_tool_use(std::string_view tool, std::string_view input, bool unmapped) {
  const std::string settings = json::Object().optional_string("cwd", cwd_).boolean("unmapped", unmapped).take();
  return post(own_root, "tool_uses",
              json::Object().string("name", tool).raw("input", input).raw("gateway", settings).take());
}

void HookSession::send_event(std::string_view event) {
  post(official_root, "events", json::Object().raw("events", json::Array().raw(event).take()).take());
}

void HookSession::send_message(std::string_view text) {
  send_event(json::Object().string("type", "user.message").raw("content", text_blocks(text)).take());
}

HookSession::Verdict HookSession::submit(std::string_view tool, std::string_view input, std::chrono::seconds wait,
                                         bool unmapped) {
  const json::Document use = post_tool_use(tool, input, unmapped);
  Verdict verdict{.event_id = id_in(use)};
  if (use["evaluated_permission"].string() == "allow" || (unmapped && !use["evaluated_permission"])) {
    verdict.allowed = true;
    verdict.examined = use["evaluation"]["type"].string() == "auto";
    return verdict;
  }
  const std::string target = path(
      own_root, fmt::format("tool_uses/{}?wait_seconds={}", transport::percent_encode(verdict.event_id), wait.count()));
  client_->patience = patience_ + wait;
  const json::Document answer = client_->get(target);
  verdict.allowed = answer["status"].string() == "allowed";
  verdict.examined = use["evaluated_permission"].string() == "ask";
  verdict.message = answer["message"].string();
  return verdict;
}

std::string HookSession::record(std::string_view tool, std::string_view input) {
  return id_in(post_tool_use(tool, input, true));
}

void HookSession::report(std::string_view event_id, std::string_view text, bool is_error) {
  json::Object result;
  result.string("type", "user.tool_result").string("tool_use_id", event_id).boolean("is_error", is_error);
  send_event(result.raw("content", text_blocks(text.substr(0, longest_reported_text))).take());
}

void HookSession::announce(std::string_view tool_use_id) {
  post(own_root, "announcements", json::Object().string("tool_use_id", tool_use_id).take());
}

void HookSession::end_turn() { post(own_root, "end_turn", "{}"); }

}  // namespace mcpgate::cli
