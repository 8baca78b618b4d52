#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mcpgate::auth {

struct Jwt;

// The keys of a JWKS document that can check signatures. Immutable, and for any thread.
class KeySet {
 public:
  using Fingerprint = std::array<char, 32>;

  // Keys of other kinds or uses, and weak ones, are left out.
  explicit KeySet(std::string_view jwks = {});

  [[nodiscard]] bool empty() const { return keys_.empty(); }
  [[nodiscard]] bool holds(const Fingerprint& key) const;
  // The key that made the signature. The caller checks the algorithm against its allow-list.
  [[nodiscard]] std::optional<Fingerprint> signer_of(const Jwt& token) const;

 private:
  struct Key {
    std::string id;
    std::string algorithm;  // empty: any of the RSA ones
    Fingerprint fingerprint;
    std::shared_ptr<void> imported;
  };
  std::vector<Key> keys_;
};

}  // namespace mcpgate::auth
