#pragma once

#include <optional>
#include <string>

#include "mcp/json/document.hpp"

// The SDKs refuse a whole list for one malformed entry, so on /mcp one server's slip would cost a host the tools of
// all. These functions give an entry in a form that they accept. An entry that needs no repair keeps its bytes.
namespace mcpgate::mcp {

// Whether the value may be an object, by the types of the schema's root, its branches and what these refer to.
bool admits_objects(json::Value schema);
// The schema, which must admit objects, with the root that the SDKs ask for. It admits the same objects.
std::string object_schema(json::Value schema);

// Optional members of the wrong kind are left out, and so is an `outputSchema` that a host could not compile.
std::string repaired_tool(json::Value definition);
// A prompt, resource or resource template. Nothing if it lacks what identifies it.
std::optional<std::string> repaired_prompt(json::Value prompt);
std::optional<std::string> repaired_resource(json::Value resource, std::string_view uri_key);

}  // namespace mcpgate::mcp
