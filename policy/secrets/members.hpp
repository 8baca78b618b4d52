#pragma once

#include <vector>

#include "mcp/json/document.hpp"
#include "policy/secrets/names.hpp"
#include "policy/secrets/scanner.hpp"

// JSON values that only their neighbours show to be secret.
namespace mcpgate::policy::secrets {

// Such as `value` and `text`, which leave it to another member to say what they hold.
bool is_value_key(std::string_view key);

// What the members of an object say of its value: {"name": "DB_PASSWORD", …} or {"element": "Password field", …}.
class Labels {
 public:
  explicit Labels(json::Value object);
  [[nodiscard]] NameKind kind_of(json::Member value) const;

 private:
  NameKind by_name_ = NameKind::ordinary;
  NameKind by_element_ = NameKind::ordinary;
};

struct ElementSecret {
  json::Value element;
  SecretMatch match;
};

// In a command's arguments, or a pair of a name and a value. In order, and at most one for each element. The array
// may be a member of `parent`, which may name the program.
std::vector<ElementSecret> secrets_by_place(json::Value array, json::Value parent, const SecretScanner& scanner);

}  // namespace mcpgate::policy::secrets
