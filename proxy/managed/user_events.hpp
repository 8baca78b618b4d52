#pragma once

#include "proxy/asks/asks.hpp"
#include "proxy/managed/request.hpp"

// The events that clients send, checked for their shape and their sender's role.
namespace mcpgate::managed {

struct UserEvent {
  enum class Type : std::uint8_t { message, interrupt, confirmation, tool_result, custom_tool_result };
  Type type = Type::message;
  json::Value content;
  std::string tool_use_id;  // of a result
  bool is_error = false;
  asks::Confirmation confirmation;
};

Checked<std::vector<UserEvent>> read_user_events(const Context& context);
json::Value read_message_content(json::Reader& reader, json::Fields& message);

store::NewEvent message_event(const Context& context, std::string_view session_id, json::Value content);

}  // namespace mcpgate::managed
