#include "policy/marks.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"

namespace mcpgate::policy {

const Mark* find_mark(std::span<const Mark> marks, std::string_view name) {
  const auto found = std::ranges::find(marks, name, &Mark::name);
  return found == marks.end() ? nullptr : &*found;
}

void set_marks(std::vector<Mark>& marks, std::span<const NewMark> added, Mark call) {
  for (const NewMark& one : added) {
    std::erase_if(marks, [&](const Mark& mark) { return mark.name == one.name; });
    call.name = one.name;
    call.rule = one.rule;
    marks.push_back(call);
  }
}

std::string mark_json(const Mark& mark) {
  return json::Object()
      .string("mark", mark.name)
      .optional_string("rule", mark.rule)
      .optional_string("event_id", mark.event_id)
      .optional_string("server", mark.server)
      .optional_string("tool", mark.tool)
      .take();
}

}  // namespace mcpgate::policy
