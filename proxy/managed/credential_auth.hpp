#pragma once

#include "mcp/json/reader.hpp"

namespace mcpgate::managed {

// A credential's `auth`, in two JSON objects.
struct CredentialAuth {
  std::string shown;
  std::string secret;
};

// Reads a new one, or with `current` a change to that. The result is of no use if the reader has found a fault.
CredentialAuth read_credential_auth(json::Reader& reader, json::Value given, json::Value current = {},
                                    json::Value current_secret = {});

}  // namespace mcpgate::managed
