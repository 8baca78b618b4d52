#include "policy/rules/reader.hpp"

#include "policy/auto/path.hpp"

namespace mcpgate::policy {

std::vector<json::Value> RuleReader::strings(json::Value value) {
  if (value.is_array() && value.size() == 0) fault(value, "an empty list can never match");
  std::vector<json::Value> found;
  for (const json::Value element : elements(value)) {
    if (as(json::Kind::string, element)) found.push_back(element);
  }
  return found;
}

std::string RuleReader::unexpanded(json::Value string) {
  std::string text(string.string());
  for (auto at = text.find("${", path_under(text, "${HOME}") ? 1 : 0); at != std::string::npos;
       at = text.find("${", at + 1)) {
    if (at > 0 && text[at - 1] == '$') {
      text.erase(--at, 1);
    } else if (at == 0 || text[at - 1] != '\\') {
      fault(string, text.substr(at).starts_with("${file:")
                        ? R"(nothing is expanded in a rule; name the file under "lists", and test it with "in_list")"
                        : R"(nothing is expanded in a rule; write the value itself, or "$${" for a literal "${")");
      break;
    }
  }
  return text;
}

void RuleReader::add_pattern(std::vector<TextPattern>& patterns, json::Value place, TextPattern::Result pattern) {
  if (pattern) {
    patterns.push_back(std::move(*pattern));
  } else {
    fault(place, "not a valid pattern: " + pattern.error());
  }
}

}  // namespace mcpgate::policy
