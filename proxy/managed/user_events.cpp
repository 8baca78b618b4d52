#include "proxy/managed/user_events.hpp"

#include <array>

#include "mcp/json/writer.hpp"
#include "proxy/api/ask_routes.hpp"

namespace mcpgate::managed {
namespace {

// In the order of UserEvent::Type.
constexpr auto user_event_types = std::to_array<std::string_view>(
    {"user.message", "user.interrupt", "user.tool_confirmation", "user.tool_result", "user.custom_tool_result"});

void require_strings(json::Reader& reader, json::Fields& fields, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) reader.as(json::Kind::string, fields.required(key));
}

void check_source(json::Reader& reader, json::Value source, bool of_document) {
  json::Fields fields(reader, source);
  const json::Value type = fields.required("type");
  const std::string_view kind = of_document ? reader.keyword(type, {"base64", "url", "file", "text"})
                                            : reader.keyword(type, {"base64", "url", "file"});
  if (kind == "base64" || kind == "text") require_strings(reader, fields, {"media_type", "data"});
  if (kind == "text") reader.keyword(fields["media_type"], {"text/plain"});
  if (kind == "url") require_strings(reader, fields, {"url"});
  if (kind == "file") require_strings(reader, fields, {"file_id"});
  if (kind.empty()) fields.abandon();
}

void check_search_result(json::Reader& reader, json::Fields& fields) {
  require_strings(reader, fields, {"source", "title"});
  reader.flag(json::Fields(reader, fields.required("citations")).required("enabled"), false);
  for (const json::Value passage : reader.elements(fields.required("content"))) {
    json::Fields text(reader, passage);
    reader.keyword(text.required("type"), {"text"});
    require_strings(reader, text, {"text"});
  }
}

// Beside text, images and documents, a message and a result each have one kind of block of their own.
json::Value read_blocks(json::Reader& reader, json::Value content, std::string_view own_kind) {
  for (const json::Value block : reader.elements(content)) {
    json::Fields fields(reader, block);
    const std::string_view kind = reader.keyword(fields.required("type"), {"text", "image", "document", own_kind});
    if (kind == "text") require_strings(reader, fields, {"text"});
    if (kind == "image" || kind == "document") check_source(reader, fields.required("source"), kind == "document");
    if (kind == "document") {
      for (const std::string_view key : {"title", "context"}) reader.as(json::Kind::string, fields[key]);
    }
    if (kind == "search_result") check_search_result(reader, fields);
    if (kind.empty()) fields.abandon();
  }
  return content;
}

UserEvent read_user_event(json::Reader& reader, json::Value body) {
  using enum UserEvent::Type;
  json::Fields fields(reader, body);
  const std::optional<std::size_t> type = reader.one_of(fields.required("type"), user_event_types);
  UserEvent event{.type = static_cast<UserEvent::Type>(type.value_or(0))};
  if (!type || event.type == confirmation) {
    fields.abandon();
  } else if (event.type == message) {
    event.content = read_message_content(reader, fields);
  } else if (event.type == interrupt) {
    refuse_unsupported(reader, fields["session_thread_id"], "the gateway has no threads");
  } else {
    event.tool_use_id = reader.name(fields.required(event.type == tool_result ? "tool_use_id" : "custom_tool_use_id"));
    event.content = read_blocks(reader, fields["content"], "search_result");
    event.is_error = reader.flag(fields["is_error"], false);
  }
  return event;
}

}  // namespace

json::Value read_message_content(json::Reader& reader, json::Fields& message) {
  const json::Value content = read_blocks(reader, message.required("content"), "redacted");
  if (content.is_array() && content.size() == 0) reader.fault(content, "must not be empty");
  return content;
}

Checked<std::vector<UserEvent>> read_user_events(const Context& context) {
  constexpr std::size_t most_events = 1000;
  if (auto unknown = api::unknown_member(context.body.root(), {"events"})) return std::unexpected(*unknown);
  const json::Value list = context.body["events"];
  if (!list.is_array() || list.size() == 0 || list.size() > most_events)
    return std::unexpected(bad_request(context, "events: expected a list of 1 to 1000 events."));
  std::vector<UserEvent> events;
  for (const json::Value body : list.elements()) {
    json::Reader reader;
    UserEvent event = read_user_event(reader, body);
    if (auto fault = faults_of(context, reader)) return std::unexpected(*fault);
    const bool confirms = event.type == UserEvent::Type::confirmation;
    if (!context.identity->may(confirms && !body["gateway"]["answered_in_host"].is_true()
                                   ? auth::Roles{auth::Role::approver, auth::Role::person}
                                   : auth::Roles{auth::Role::host}))
      return std::unexpected(
          forbidden(context, "This key's role may not send " + std::string(body["type"].string()) + "."));
    if (confirms) {
      auto confirmation = api::read_confirmation(body, "/events/" + std::to_string(events.size()) + "/");
      if (!confirmation) return std::unexpected(confirmation.error());
      event.confirmation = *std::move(confirmation);
    }
    events.push_back(std::move(event));
  }
  return events;
}

store::NewEvent message_event(const Context& context, std::string_view session_id, json::Value content) {
  store::NewEvent event = events::authored_event("user.message", context.author(session_id));
  event.fields = json::Object().raw("content", masked_json(context, content)).take();
  return event;
}

}  // namespace mcpgate::managed
