#include "mcp/message.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"

namespace mcpgate::mcp {
namespace {

constexpr auto envelope_keys =
    std::to_array<std::string_view>({"jsonrpc", "id", "method", "params", "result", "error"});
constexpr auto params_keys = std::to_array<std::string_view>(
    {"name", "arguments", "_meta", "uri", "task", "taskId", "requestState", "inputResponses"});

// A case-blind server would read "Name" as the tool's name, where the gateway judged "name".
std::optional<std::string> look_alike(json::Value object, std::span<const std::string_view> real_keys) {
  for (const json::Member member : object.members()) {
    if (std::ranges::find(real_keys, member.key) != real_keys.end()) continue;
    const std::string folded = fold_case(member.key);
    for (const std::string_view real : real_keys) {
      if (folded == fold_case(real))
        return "the key " + json::quote(member.key) + " differs only by case from " + json::quote(real);
    }
  }
  return {};
}

json::Object begin_envelope(std::size_t payload_size) {
  constexpr std::size_t envelope_size = 112;
  json::Object envelope;
  envelope.reserve(payload_size + envelope_size);
  envelope.raw("jsonrpc", R"("2.0")");
  return envelope;
}

Reply reply_from_text(std::string json, bool is_error) {
  const json::Document document = json::Document::trusted(std::move(json));
  return {document, document.root(), is_error};
}

}  // namespace

std::expected<Message, std::string> read_message(const json::Document& document, json::Value envelope) {
  if (!envelope.is_object()) return std::unexpected("a message must be a JSON object");
  // Members are found by a search from the first, and many times a message.
  constexpr std::size_t most_members = 1000;
  const auto is_crowded = [](json::Value part) { return part.is_object() && part.size() > most_members; };
  if (is_crowded(envelope) || is_crowded(envelope["params"]) || is_crowded(envelope["params"]["_meta"]))
    return std::unexpected(R"(a message, its "params" and their "_meta" may each have at most 1000 members)");
  if (auto fault = look_alike(envelope, envelope_keys)) return std::unexpected(*std::move(fault));
  if (envelope["jsonrpc"].string() != "2.0") return std::unexpected(R"("jsonrpc" must be "2.0")");

  const json::Value method = envelope["method"];
  Message message{.document = document,
                  .envelope = envelope,
                  .method = method.string(),
                  .id = envelope["id"],
                  .params = envelope["params"],
                  .result = envelope["result"],
                  .error = envelope["error"]};
  if (!method) {
    // Some servers write both members and make the unused one null.
    if (message.error.is_null()) message.error = {};
    if (message.error && message.result.is_null()) message.result = {};
    if (static_cast<bool>(message.result) == static_cast<bool>(message.error)) {
      return std::unexpected(R"(a message needs one of "method", "result" and "error")");
    }
    message.type = Message::Type::response;
    return message;
  }
  if (!method.is_string()) return std::unexpected(R"("method" must be a string)");
  if (message.result || message.error) return std::unexpected(R"(a request cannot have "result" or "error")");
  if (message.id && !message.id.is_string() && !message.id.is_number())
    return std::unexpected(R"("id" must be a string or a number)");
  if (message.params.is_null()) message.params = {};
  if (message.params && !message.params.is_object()) return std::unexpected(R"("params" must be an object)");
  if (auto fault = look_alike(message.params, params_keys)) return std::unexpected(*std::move(fault));
  message.type = message.id ? Message::Type::request : Message::Type::notification;
  return message;
}

Reply Reply::of(const Message& response) {
  return {response.document, response.error ? response.error : response.result, static_cast<bool>(response.error)};
}

Reply Reply::result(std::string json) { return reply_from_text(std::move(json), false); }

Reply Reply::error_object(std::string json) { return reply_from_text(std::move(json), true); }

Reply Reply::error(int code, std::string_view message, std::string_view data) {
  return error_object(json::Object().number("code", code).string("message", message).optional_raw("data", data).take());
}

Reply Reply::tool_error(std::string_view text, std::string_view meta) {
  const std::string content =
      json::Array().raw(json::Object().string("type", "text").string("text", text).take()).take();
  return result(json::Object().raw("content", content).boolean("isError", true).optional_raw("_meta", meta).take());
}

std::string request_text(std::string_view id, std::string_view method, std::string_view params) {
  return begin_envelope(params.size())
      .optional_raw("id", id)
      .string("method", method)
      .optional_raw("params", params)
      .take();
}

std::string notification_text(std::string_view method, std::string_view params) {
  return request_text({}, method, params);
}

std::string response_text(std::string_view id, std::string_view body, bool is_error) {
  return begin_envelope(body.size())
      .raw("id", id.empty() ? "null" : id)
      .raw(is_error ? "error" : "result", body)
      .take();
}

}  // namespace mcpgate::mcp
