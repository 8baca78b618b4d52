#include "mcp/translate.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "mcp/json/writer.hpp"
#include "mcp/repair.hpp"
#include "mcp/schema_keys.hpp"

namespace mcpgate::mcp {
namespace {

constexpr auto cacheable_methods = std::to_array<std::string_view>(
    {"server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read"});

// A legacy server's structured content is an object, whether or not its schema says so. A modern one's may be anything.
bool needs_wrapping(json::Value output_schema, Revision server) {
  if (!output_schema.is_object()) return false;
  return is_modern(server) ? output_schema["type"].string() != "object" : !admits_objects(output_schema);
}

// The schema moves below /properties/result, and so do the places that its own references name.
std::string with_moved_references(json::Value schema, bool keys_are_names = false) {
  if (schema.is_array()) {
    json::Array array;
    for (const json::Value element : schema.elements()) array.raw(with_moved_references(element));
    return array.take();
  }
  if (!schema.is_object() || schema["$id"].is_string()) return std::string(schema.raw());
  json::Object object;
  for (const auto [key, value] : schema.members()) {
    if (keys_are_names) {
      object.raw(key, with_moved_references(value));
    } else if (key == "$ref" && (value.string() == "#" || value.string().starts_with("#/"))) {
      object.string(key, "#/properties/result" + std::string(value.string().substr(1)));
    } else {
      object.raw(key, holds_data(key) ? std::string(value.raw()) : with_moved_references(value, is_keyed_by_name(key)));
    }
  }
  return object.take();
}

// A block of a kind that the caller's revision lacks becomes text, since its SDK would refuse the whole result.
std::string block_for(json::Value block, Revision caller) {
  const std::string_view type = block["type"].string();
  const auto text = [](std::string_view words) {
    return json::Object().string("type", "text").string("text", words).take();
  };
  if (type == "resource_link" && caller < Revision::v2025_06_18) return text(block.raw());
  if (type == "audio" && caller < Revision::v2025_03_26)
    return text("[audio, which this revision of MCP cannot carry]");
  return std::string(block.raw());
}

Reply for_legacy_caller(const Reply& reply, const Passage& passage) {
  const json::Value result = reply.body;
  std::vector<json::Edit> edits;
  std::string meta;
  std::string structured;
  if (is_modern(passage.from)) {
    meta = json::splice(result["_meta"], {{meta::server_info, ""}});
    edits = {
        {"resultType", ""}, {"ttlMs", ""}, {"cacheScope", ""}, {"_meta", meta == "{}" ? std::string_view() : meta}};
  }
  const json::Value content = result["structuredContent"];
  const bool is_modern_output = is_modern(passage.from) && needs_wrapping(passage.output_schema, passage.from);
  if (content && (!content.is_object() || is_modern_output)) {
    // Legacy servers write null for a member that they leave out.
    if (!content.is_null() || is_modern(passage.from) || needs_wrapping(passage.output_schema, passage.from))
      structured = json::Object().raw("result", content.raw()).take();
    edits.push_back({"structuredContent", structured});
  }
  std::string blocks;
  if (passage.to < std::min(passage.from, Revision::v2025_06_18) &&
      (passage.method == "tools/call" || passage.method == "prompts/get")) {
    const std::string_view key = passage.method == "tools/call" ? "content" : "messages";
    json::Array array;
    for (const json::Value item : result[key].elements()) {
      array.raw(key == "content" ? block_for(item, passage.to)
                                 : json::splice(item, {{"content", block_for(item["content"], passage.to)}}));
    }
    blocks = array.take();
    if (result[key].is_array()) edits.push_back({key, blocks});
  }
  return edits.empty() ? reply : Reply::result(json::splice(result, edits));
}

Reply error_for_modern_caller(const Reply& reply, const Passage& passage) {
  const std::optional<std::int64_t> error_code = reply.body["code"].integer();
  const bool has_rounds =
      passage.method == "tools/call" || passage.method == "prompts/get" || passage.method == "resources/read";
  if (error_code == code::legacy_url_elicitation && has_rounds && reply.body["data"]["elicitations"].size() != 0) {
    json::Object questions;
    int number = 0;
    for (const json::Value params : reply.body["data"]["elicitations"].elements()) {
      questions.raw("url" + std::to_string(++number),
                    json::Object().string("method", "elicitation/create").raw("params", params.raw()).take());
    }
    // The server has ended this call, so the retry is a new one and carries no state.
    return Reply::result(input_required_result(json::Document::trusted(questions.take()).root(), {}));
  }
  if (error_code != code::legacy_resource_not_found && error_code != code::legacy_url_elicitation) return reply;
  const int modern_code = error_code == code::legacy_resource_not_found ? code::invalid_params : code::internal_error;
  return Reply::error_object(json::splice(reply.body, {{"code", std::to_string(modern_code)}}));
}

Reply for_modern_caller(const Reply& reply, const Passage& passage) {
  if (reply.is_error) return error_for_modern_caller(reply, passage);
  const json::Value result = reply.body;
  std::vector<json::Edit> edits;
  if (!result["resultType"] || !is_modern(passage.from)) edits.push_back({"resultType", R"("complete")"});
  if (std::ranges::count(cacheable_methods, passage.method) != 0) {
    if (!result["ttlMs"]) edits.push_back({"ttlMs", "0"});
    // What the gateway shows depends on the caller's key, whatever the server says.
    edits.push_back({"cacheScope", R"("private")"});
  }
  std::string meta;
  if (!is_modern(passage.from) && !passage.server_info.empty() && !result["_meta"][meta::server_info]) {
    meta = json::splice(result["_meta"], {{meta::server_info, passage.server_info}});
    edits.push_back({"_meta", meta});
  }
  return edits.empty() ? reply : Reply::result(json::splice(result, edits));
}

// A host's SDK drops a reply whose envelope it cannot read, and goes on waiting. Nothing if the reply is sound.
std::optional<Reply> readable(const Reply& reply, std::string_view method) {
  const json::Value body = reply.body;
  if (reply.is_error) {
    if (body["code"].integer() && body["message"].is_string()) return {};
    const json::Value words = body.is_string() ? body : body["message"];
    return Reply::error(code::internal_error, words.is_string() ? words.string() : "The server's error is malformed.",
                        body.is_string() ? "" : body.raw());
  }
  if (body.is_object()) {
    if (!body["_meta"] || body["_meta"].is_object()) return {};
    return Reply::result(json::splice(body, {{"_meta", ""}}));
  }
  // An empty result is null in many languages, and [] in PHP and Lua.
  const bool is_empty = body.is_null() || (body.is_array() && body.size() == 0);
  if (is_empty && method != "tools/call") return Reply::result("{}");
  return Reply::error(code::internal_error, "The server's result is not an object.", body.raw());
}

}  // namespace

Reply translate(const Reply& reply, const Passage& passage) {
  if (const std::optional<Reply> mended = readable(reply, passage.method)) return translate(*mended, passage);
  if (is_modern(passage.to)) return for_modern_caller(reply, passage);
  return reply.is_error ? reply : for_legacy_caller(reply, passage);
}

std::string legacy_tool(json::Value definition, Revision server) {
  const json::Value schema = definition["outputSchema"];
  if (!needs_wrapping(schema, server)) {
    const std::string typed = schema ? object_schema(schema) : "";
    return typed == schema.raw() ? std::string(definition.raw()) : json::splice(definition, {{"outputSchema", typed}});
  }
  const std::string properties = json::Object().raw("result", with_moved_references(schema)).take();
  const std::string wrapper = json::Object()
                                  .optional_raw("$schema", schema["$schema"].raw())
                                  .string("type", "object")
                                  .raw("properties", properties)
                                  .raw("required", R"(["result"])")
                                  .take();
  return json::splice(definition, {{"outputSchema", wrapper}});
}

std::string legacy_question(json::Value question, std::string_view elicitation_id) {
  const json::Value params = question["params"];
  if (params["mode"].string() != "url" || params["elicitationId"]) return std::string(params.raw());
  return json::splice(params, {{"elicitationId", json::quote(elicitation_id)}});
}

std::string input_required_result(json::Value questions, std::string_view request_state) {
  json::Object result;
  result.string("resultType", "input_required");
  if (questions.size() != 0) result.raw("inputRequests", questions.raw());
  return result.optional_string("requestState", request_state).take();
}

int modern_http_status(const Reply& reply) {
  switch (reply.is_error ? reply.body["code"].integer().value_or(0) : 0) {
    case code::method_not_found: return 404;
    case code::header_mismatch:
    case code::missing_capability:
    case code::unsupported_version: return 400;
    default: return 200;
  }
}

}  // namespace mcpgate::mcp
