#include "proxy/vaults/keyring.hpp"

#include "mcp/base64.hpp"

namespace mcpgate::vaults {

Keyring::Keyring(const config::StoredCredentials& settings, std::string_view master_key) {
  const auto add = [this](std::string_view key) { keys_.push_back(transport::hmac_sha256(key, "stored credentials")); };
  if (!settings.key.empty()) add(settings.key);
  add(master_key);
  for (const std::string& key : settings.previous_keys) add(key);
}

std::string Keyring::seal(std::string_view plain, std::string_view context) const {
  return mcp::to_base64(transport::seal(keys_.front(), plain, context));
}

std::optional<Keyring::Opened> Keyring::open(std::string_view sealed, std::string_view context) const {
  const std::string bytes = mcp::from_base64(sealed).value_or("");
  for (const transport::Digest& key : keys_) {
    if (auto plain = transport::unseal(key, bytes, context)) return Opened{*std::move(plain), key == keys_.front()};
  }
  return {};
}

}  // namespace mcpgate::vaults
