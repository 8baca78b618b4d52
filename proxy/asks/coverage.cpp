#include "proxy/asks/coverage.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"

namespace mcpgate::asks {

Coverage Coverage::of(const policy::Decision& decision, json::Value input, std::string_view project) {
  const std::vector<policy::AskingPart>& parts = decision.parts;
  const bool is_unexplained = parts.empty() && decision.evaluation == policy::PermissionPolicy::automatic;
  if (decision.needs_person || is_unexplained || std::ranges::any_of(parts, &policy::AskingPart::each_time)) return {};
  const auto has_program = [](const policy::AskingPart& part) { return !part.program.empty(); };
  return {true, std::string(project), parts,
          input["command"] && (parts.empty() || !std::ranges::all_of(parts, has_program))};
}

Coverage Coverage::from_json(json::Value saved) {
  Coverage coverage{saved.is_object(), std::string(saved["project"].string()), {}, saved["whole_command"].is_true()};
  for (const json::Value part : saved["parts"].elements()) {
    coverage.parts.push_back({std::string(part["program"].string()), std::string(part["subcommand"].string()),
                              std::string(part["finding"].string()), false, std::string(part["variant"].string())});
  }
  return coverage;
}

std::string Coverage::json() const {
  if (!possible) return {};
  json::Array list;
  for (const policy::AskingPart& part : parts) {
    list.raw(json::Object()
                 .optional_string("program", part.program)
                 .optional_string("subcommand", part.subcommand)
                 .string("finding", part.finding)
                 .optional_string("variant", part.variant)
                 .take());
  }
  return json::Object()
      .optional_string("project", project)
      .raw("parts", list.take())
      .optional_raw("whole_command", whole_command ? "true" : "")
      .take();
}

}  // namespace mcpgate::asks
