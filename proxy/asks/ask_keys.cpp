#include "proxy/asks/ask_keys.hpp"

#include "mcp/json/pointer.hpp"
#include "mcp/json/writer.hpp"

namespace mcpgate::asks {

AskKeys::AskKeys(std::string_view master_key)
    : fingerprint_key_(transport::hmac_sha256(master_key, "ask fingerprints")),
      input_key_(transport::hmac_sha256(master_key, "ask inputs")) {}

std::string AskKeys::digest(std::string_view text) const {
  return transport::to_hex(transport::hmac_sha256(fingerprint_key_.view(), text).view());
}

std::string AskKeys::fingerprint(const store::Facets& call, std::string_view agent, std::string_view tool_digest,
                                 json::Value input, const policy::Approvers& approvers) const {
  json::Array sameness;
  sameness.string(call.principal).string(agent).string(call.server).string(tool_digest).raw(json::canonical(input));
  if (approvers != policy::Approvers()) sameness.raw(approvers.json());
  return digest(sameness.take());
}

std::expected<std::string, std::string> AskKeys::digest_arguments(json::Value input,
                                                                  const std::vector<std::string>& pointers) const {
  json::Array values;
  for (const std::string& pointer : pointers) {
    const auto tokens = json::parse_pointer(pointer);
    const json::Value value = tokens ? json::at_pointer(input, *tokens) : json::Value();
    if (!value) return std::unexpected(pointer);
    values.raw(json::canonical(value));
  }
  return digest(values.take());
}

std::string AskKeys::seal(json::Value input, std::string_view nonce) const {
  return transport::seal(input_key_, input.raw(), nonce);
}

std::optional<std::string> AskKeys::unseal(std::string_view sealed, std::string_view nonce) const {
  return transport::unseal(input_key_, sealed, nonce);
}

}  // namespace mcpgate::asks
