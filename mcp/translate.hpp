#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mcp/message.hpp"
#include "mcp/revision.hpp"

// What a caller of one revision must get in place of a reply from a server of another.
namespace mcpgate::mcp {

struct Passage {
  std::string_view method;
  Revision from = latest_legacy;  // the gateway's own replies are in the latest legacy form
  Revision to = latest_legacy;
  std::string_view server_info;  // JSON, for a modern caller
  json::Value output_schema;     // of the tool that was called
};

// Members that need no change keep their bytes, and usually the reply is returned as it is.
Reply translate(const Reply& reply, const Passage& passage);

// A tool's definition for a legacy caller, whose output schemas must describe objects. If the schema is wrapped in
// `result` for that, `translate` wraps the tool's results to match.
std::string legacy_tool(json::Value definition, Revision server = Revision::v2026_07_28);
// The params of a question from an `input_required` round, as a legacy request needs them.
std::string legacy_question(json::Value question, std::string_view elicitation_id);
// A round of questions for a modern caller.
std::string input_required_result(json::Value questions, std::string_view request_state);

// The HTTP status with which the modern era sends this reply.
int modern_http_status(const Reply& reply);

}  // namespace mcpgate::mcp
