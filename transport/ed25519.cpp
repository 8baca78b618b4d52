#include "transport/ed25519.hpp"

#include <openssl/evp.h>

#include <memory>
#include <stdexcept>

namespace mcpgate::transport::ed25519 {
namespace {

constexpr std::string_view key_prefix = "ed25519:";
constexpr std::size_t key_size = 32;
constexpr std::size_t signature_size = 64;

using OwnedKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using OwnedContext = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const unsigned char* raw_bytes(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* raw_room(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

void require_signing(bool done) {
  if (!done) throw std::runtime_error("OpenSSL cannot use Ed25519");
}

OwnedKey private_key(const Digest& seed) {
  OwnedKey key(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, raw_bytes(seed.view()), key_size),
               EVP_PKEY_free);
  require_signing(key != nullptr);
  return key;
}

// Empty unless it is spelt as this file spells it.
std::string bytes_of_key(std::string_view text) {
  std::string bytes = from_hex(text.substr(text.find(':') + 1)).value_or("");
  return bytes.size() == key_size && std::string(key_prefix) + to_hex(bytes) == text ? bytes : "";
}

}  // namespace

bool is_public_key(std::string_view text) { return !bytes_of_key(text).empty(); }

std::string public_key(const Digest& seed) {
  std::string bytes(key_size, '\0');
  std::size_t size = bytes.size();
  require_signing(EVP_PKEY_get_raw_public_key(private_key(seed).get(), raw_room(bytes), &size) == 1);
  return std::string(key_prefix) + to_hex(bytes);
}

std::string sign(const Digest& seed, std::string_view message) {
  const OwnedKey key = private_key(seed);
  const OwnedContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(signature_size, '\0');
  std::size_t size = signature.size();
  require_signing(context && EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
                  EVP_DigestSign(context.get(), raw_room(signature), &size, raw_bytes(message), message.size()) == 1);
  return signature;
}

bool verify(std::string_view key, std::string_view message, std::string_view signature) {
  const std::string bytes = bytes_of_key(key);
  const OwnedKey verifier(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, raw_bytes(bytes), bytes.size()),
                          EVP_PKEY_free);
  const OwnedContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return verifier && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, verifier.get()) == 1 &&
         EVP_DigestVerify(context.get(), raw_bytes(signature), signature.size(), raw_bytes(message), message.size()) ==
             1;
}

}  // namespace mcpgate::transport::ed25519
