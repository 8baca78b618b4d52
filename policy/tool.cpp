#include "policy/tool.hpp"

#include "mcp/json/writer.hpp"
#include "mcp/param_headers.hpp"
#include "mcp/schema/validator.hpp"
#include "policy/auto/judge.hpp"

namespace mcpgate::policy {

std::expected<std::shared_ptr<const Tool>, std::string> compile_tool(json::Value definition, bool schema_optional) {
  if (definition["name"].string().empty()) return std::unexpected("it has no name");
  // The copy lets a tool outlive the listing that it came in.
  Tool tool{std::string(definition["name"].string()), json::Document::trusted(std::string(definition.raw()))};

  static const json::Document any_object = json::Document::trusted(R"({"type":"object"})");
  const json::Value given = tool.definition["inputSchema"];
  const bool says_nothing = !given || given.is_null() || given.is_true();
  const json::Value input_schema = says_nothing ? any_object.root() : given;
  if (!input_schema.is_object()) return std::unexpected("its inputSchema is not an object");
  auto validator = schema::Validator::compile(input_schema, {.tool_arguments = true});
  if (!validator && !schema_optional) return std::unexpected("its inputSchema cannot be used: " + validator.error());
  if (const auto headers = mcp::param_headers(input_schema); !headers) return std::unexpected(headers.error());

  tool.validator = std::move(validator).value_or(nullptr);
  tool.profile = profile_tool(tool.definition.root());
  return std::make_shared<const Tool>(std::move(tool));
}

std::shared_ptr<const Tool> tool_by_name_alone(std::string_view name, json::Value arguments) {
  json::Object properties;
  for (const json::Member argument : arguments.members()) properties.raw(argument.key, "{}");
  const std::string schema = json::Object().string("type", "object").raw("properties", properties.take()).take();
  const auto definition =
      json::Document::trusted(json::Object().string("name", name).raw("inputSchema", schema).take());
  return compile_tool(definition.root()).value_or(nullptr);
}

}  // namespace mcpgate::policy
