#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace mcpgate::policy {

using Fingerprint = std::uint64_t;

// A value as the fingerprints of its words, so that case, quotes and spacing do not matter.
struct Phrase {
  Fingerprint whole = 0;  // zero if it has no words
  std::vector<Fingerprint> words;
  // Its only word, or each pair of neighbours. A text that holds them all holds the value.
  [[nodiscard]] std::vector<Fingerprint> pieces() const;
};

// SipHash-1-3 under a secret key: nobody can make two texts collide, or test a guess against a stored fingerprint.
// It is written out here since OpenSSL's costs more to start than a word takes to hash.
class Fingerprinter {
 public:
  explicit Fingerprinter(std::string_view key);

  [[nodiscard]] Fingerprint of_bytes(std::string_view bytes) const;
  // Apart from any word's: a topic, an amount, a command.
  [[nodiscard]] Fingerprint of_kind(std::string_view kind, std::string_view text) const;
  [[nodiscard]] Phrase of_value(std::string_view value) const;

 private:
  std::uint64_t key0_ = 0;
  std::uint64_t key1_ = 0;
};

// The fingerprint of `first` followed by `second`.
constexpr Fingerprint follow(Fingerprint first, Fingerprint second) {
  return ((first ^ (first >> 29)) * 0x9E3779B97F4A7C15) + second;
}

}  // namespace mcpgate::policy
