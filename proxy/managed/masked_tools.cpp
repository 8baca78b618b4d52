#include "proxy/managed/masked_tools.hpp"

#include <vector>

#include "mcp/json/writer.hpp"

namespace mcpgate::managed {
namespace {

struct SecretPlace {
  json::Value string;
  bool is_prose = false;
};

// In the order of the text.
void find_secrets(const policy::SecretScanner& secrets, json::Value value, bool is_prose,
                  std::vector<SecretPlace>& places) {
  if (!secrets.find(value.string()).empty()) places.push_back({value, is_prose});
  for (const json::Value element : value.elements()) find_secrets(secrets, element, is_prose, places);
  for (const json::Member member : value.members()) {
    // The kind tells an annotation from a property of that name.
    const bool annotates = member.value.is_string()
                               ? member.key == "description" || member.key == "title" || member.key == "$comment"
                               : member.key == "examples" && member.value.is_array();
    find_secrets(secrets, member.key_value(), false, places);
    find_secrets(secrets, member.value, is_prose || annotates, places);
  }
}

}  // namespace

void refuse_secrets_in_policy(const policy::SecretScanner& secrets, json::Reader& reader, json::Value tools) {
  std::vector<SecretPlace> places;
  find_secrets(secrets, tools, false, places);
  for (const SecretPlace& place : places) {
    if (!place.is_prose) reader.fault(place.string, "looks like a secret, and this part of a tool is stored as it is");
  }
}

std::string with_masked_prose(const policy::SecretScanner& secrets, json::Value tools) {
  std::vector<SecretPlace> places;
  find_secrets(secrets, tools, false, places);
  std::string masked;
  const char* copied = tools.raw().begin();
  for (const SecretPlace& place : places) {
    if (!place.is_prose) continue;
    masked.append(copied, place.string.raw().begin()).append(json::quote(secrets.mask(place.string.string())));
    copied = place.string.raw().end();
  }
  return masked.append(copied, tools.raw().end());
}

}  // namespace mcpgate::managed
