#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "mcp/json/document.hpp"
#include "policy/approvers.hpp"
#include "proxy/store/event.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::asks {

// What the store may keep of an ask's input, which can hold secrets: keyed digests, and a sealed copy. Immutable, so
// that a worker can do this for a large input.
class AskKeys {
 public:
  explicit AskKeys(std::string_view master_key);

  // Equal for a call and its repeats. An answer counts only while those who gave it are the ones to ask.
  [[nodiscard]] std::string fingerprint(const store::Facets& call, std::string_view agent, std::string_view tool_digest,
                                        json::Value input, const policy::Approvers& approvers) const;
  // Of the arguments at these JSON Pointers. The error is a pointer that names none.
  [[nodiscard]] std::expected<std::string, std::string> digest_arguments(
      json::Value input, const std::vector<std::string>& pointers) const;

  [[nodiscard]] std::string seal(json::Value input, std::string_view nonce) const;
  [[nodiscard]] std::optional<std::string> unseal(std::string_view sealed, std::string_view nonce) const;

 private:
  [[nodiscard]] std::string digest(std::string_view text) const;

  transport::Digest fingerprint_key_;
  transport::Digest input_key_;
};

}  // namespace mcpgate::asks
