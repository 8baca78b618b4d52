#include "proxy/events/withheld.hpp"

#include "mcp/json/writer.hpp"

namespace mcpgate::events {

void withhold_result(store::NewEvent& result) {
  result.fields = json::splice(json::Document::trusted(std::move(result.fields)).root(), {{"content", "[]"}});
  result.details = json::splice(json::Document::trusted(std::move(result.details)).root(),
                                {{"result_truncated", "true"}, {"result_withheld", "true"}});
}

bool lacks_content(std::string_view event) {
  return event.ends_with(R"("erased":true}})") || event.contains(R"("result_withheld":true)");
}

}  // namespace mcpgate::events
