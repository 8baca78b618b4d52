#include "proxy/upstream/permit.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/upstream/link.hpp"

namespace mcpgate::upstream {

bool Permit::covers(std::string_view server, const Request& request) const {
  const json::Value arguments = request.params["arguments"];
  const bool same_tool = request.replace_key.empty()
                             ? request.params["name"].string() == terms_.tool
                             : request.replace_key == "name" && request.replace_json == json::quote(terms_.tool);
  return server == terms_.server && same_tool &&
         (!arguments || arguments.is_null() ? "{}" : arguments.raw()) == terms_.arguments;
}

}  // namespace mcpgate::upstream
