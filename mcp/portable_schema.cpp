#include "mcp/portable_schema.hpp"

#include <algorithm>
#include <array>

#include "mcp/schema/keywords.hpp"
#include "mcp/schema/validator.hpp"

namespace mcpgate::mcp {
namespace {

using schema::Shape;

bool is_class_escape(std::string_view text) {
  return text.size() > 1 && text[0] == '\\' && std::string_view("dDwWsS").contains(text[1]);
}

// The size of the escape with which `rest` begins, or 0 if JavaScript's `u` flag forbids it.
std::size_t escape_size(std::string_view rest, bool in_class) {
  constexpr std::string_view allowed = R"(^$\.*+?()[]{}|/dDwWsSbBfnrtvcxukpP0123456789)";
  if (rest.size() < 2 || (!allowed.contains(rest[1]) && (rest[1] != '-' || !in_class))) return 0;
  if (in_class && is_class_escape(rest) && rest.substr(2).starts_with('-') && !rest.substr(2).starts_with("-]"))
    return 0;
  const bool has_braces = std::string_view("upP").contains(rest[1]) && rest.substr(2).starts_with('{');
  return has_braces ? rest.find('}') + 1 : 2;
}

// The same for whatever else `rest` begins with, outside a class.
std::size_t token_size(std::string_view rest) {
  if (rest.starts_with("(?")) return rest.size() > 2 && std::string_view(":=!<").contains(rest[2]) ? 2 : 0;
  if (rest.starts_with('{')) {
    const std::size_t end = rest.find_first_not_of("0123456789,", 1);
    return end != std::string_view::npos && end > 1 && rest[1] != ',' && rest[end] == '}' ? end + 1 : 0;
  }
  return rest.starts_with('}') || rest.starts_with(']') ? 0 : 1;
}

bool is_portable_pattern(std::string_view rest) {
  bool in_class = false;
  for (char previous = 0; !rest.empty();) {
    std::size_t size = 1;
    if (rest.front() == '\\') {
      size = escape_size(rest, in_class);
    } else if (in_class) {
      if (rest.front() == '-' && previous != '[' && is_class_escape(rest.substr(1))) return false;
      in_class = rest.front() != ']';
    } else {
      size = token_size(rest);
      in_class = rest.front() == '[';
    }
    if (size == 0) return false;
    previous = rest.front();
    rest.remove_prefix(size);
  }
  return true;
}

bool is_json_type(json::Value type) {
  constexpr auto names =
      std::to_array<std::string_view>({"string", "number", "integer", "boolean", "null", "object", "array"});
  return type.is_array() ? std::ranges::all_of(type.elements(), is_json_type)
                         : std::ranges::count(names, type.string()) != 0;
}

bool has_portable_keywords(json::Value schema);

bool is_portable_list(json::Value schemas) {
  return schemas.is_array() && std::ranges::all_of(schemas.elements(), has_portable_keywords);
}

bool is_portable_member(const json::Member& member) {
  const auto [key, value] = member;
  if (key == "id") return false;
  if (key == "pattern") return value.is_string() && is_portable_pattern(value.string());
  if (key == "enum") return value.is_array() && value.size() != 0;
  if (key == "format" || key == "$ref") return value.is_string();
  if (key == "patternProperties" && !std::ranges::all_of(value.members(), is_portable_pattern, &json::Member::key))
    return false;
  const schema::Keyword* const keyword = schema::find_keyword(key, schema::Dialect::draft2020);
  switch (keyword == nullptr ? Shape::anything : keyword->shape) {
    case Shape::types: return is_json_type(value);
    case Shape::schema: return has_portable_keywords(value);
    case Shape::schema_list: return is_portable_list(value);
    case Shape::schema_or_list: return value.is_array() ? is_portable_list(value) : has_portable_keywords(value);
    case Shape::schema_map:
      return value.is_object() && std::ranges::all_of(value.members(), has_portable_keywords, &json::Member::value);
    case Shape::names: return value.is_array();
    case Shape::count:
    case Shape::number:
    case Shape::positive_number: return value.is_number();
    default: return key != "uniqueItems" || value.is_boolean();
  }
}

bool has_portable_keywords(json::Value schema) {
  if (!schema.is_object()) return schema.is_boolean();
  const json::Value nullable = schema["nullable"];
  return (!nullable || (nullable.is_boolean() && schema["type"])) &&
         std::ranges::all_of(schema.members(), is_portable_member);
}

}  // namespace

bool is_portable_schema(json::Value schema) {
  // Compiling finds the references that lead nowhere, and the patterns that are malformed in any mode.
  return has_portable_keywords(schema) && schema::Validator::compile(schema).has_value();
}

}  // namespace mcpgate::mcp
