#pragma once

#include <string>

#include "mcp/json/reader.hpp"
#include "policy/secrets/scanner.hpp"

// An agent's tools are its policy, which masking must not change. So a secret is masked in their prose, and refused
// anywhere else.
namespace mcpgate::managed {

void refuse_secrets_in_policy(const policy::SecretScanner& secrets, json::Reader& reader, json::Value tools);
std::string with_masked_prose(const policy::SecretScanner& secrets, json::Value tools);

}  // namespace mcpgate::managed
