#pragma once

#include <string>
#include <string_view>

#include "transport/crypto.hpp"

// A private key is its 32-byte seed. A public key travels as "ed25519:" and 32 bytes in lower-case hex.
namespace mcpgate::transport::ed25519 {

bool is_public_key(std::string_view text);
std::string public_key(const Digest& seed);
std::string sign(const Digest& seed, std::string_view message);
bool verify(std::string_view key, std::string_view message, std::string_view signature);

}  // namespace mcpgate::transport::ed25519
