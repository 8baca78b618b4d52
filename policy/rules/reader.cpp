#include "policy/rules/reader.hpp"

namespace mcpgate::policy {

std::vector<json::Value> RuleReader::strings(json::Value value) {
  if (value.is_array() && value.size() == 0) fault(value, "an empty list can never match");
  std::vector<json::Value> found;
  for (const json::Value element : elements(value)) {
    if (as(json::Kind::string, element)) found.push_back(element);
  }
  return found;
}

void RuleReader::add_pattern(std::vector<TextPattern>& patterns, json::Value place, TextPattern::Result pattern) {
  if (pattern) {
    patterns.push_back(std::move(*pattern));
  } else {
    fault(place, "not a valid pattern: " + pattern.error());
  }
}

}  // namespace mcpgate::policy
