#include "transport/crypto.hpp"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>

namespace mcpgate::transport {
namespace {

constexpr int nonce_size = 12;
constexpr int tag_size = 16;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void require(int status) {
  if (status <= 0) throw std::runtime_error("a cryptographic operation failed in OpenSSL");
}

// Never null, which to OpenSSL would mean "as before".
const unsigned char* in(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data());
}
unsigned char* out(char* bytes) { return reinterpret_cast<unsigned char*>(bytes); }
int length(std::string_view text) {
  if (!std::in_range<int>(text.size())) throw std::length_error("too long for OpenSSL");
  return static_cast<int>(text.size());
}

// Looking an algorithm up costs more than hashing an event, so each thread keeps its contexts.
Owned<EVP_MD_CTX> new_sha256_context() {
  Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(EVP_DigestInit_ex2(context.get(), EVP_sha256(), nullptr));
  return context;
}

Owned<EVP_MAC_CTX> new_hmac_context() {
  const Owned<EVP_MAC> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
  Owned<EVP_MAC_CTX> context(EVP_MAC_CTX_new(hmac.get()), EVP_MAC_CTX_free);
  std::string digest = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                              OSSL_PARAM_construct_end()};
  require(EVP_MAC_CTX_set_params(context.get(), parameters.data()));
  return context;
}

// Drawing from OpenSSL costs as much for one byte as for hundreds, so each thread draws ahead.
void fill_randomly(std::span<char> bytes) {
  thread_local std::array<char, 4096> pool;
  thread_local std::span<char> left;
  while (!bytes.empty()) {
    if (left.empty()) {
      require(RAND_bytes(out(pool.data()), pool.size()));
      left = pool;
    }
    const std::span<char> taken = left.first(std::min(left.size(), bytes.size()));
    std::ranges::copy(taken, bytes.begin());
    std::ranges::fill(taken, 0);
    left = left.subspan(taken.size());
    bytes = bytes.subspan(taken.size());
  }
}

enum class Direction : std::uint8_t { decrypt, encrypt };

Owned<EVP_CIPHER_CTX> run_gcm(Direction direction, const Digest& key, std::string_view nonce, std::string_view context,
                              std::string_view input, char* output) {
  Owned<EVP_CIPHER_CTX> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int written = 0;
  require(EVP_CipherInit_ex2(cipher.get(), EVP_aes_256_gcm(), in(key.view()), in(nonce),
                             direction == Direction::encrypt ? 1 : 0, nullptr));
  require(EVP_CipherUpdate(cipher.get(), nullptr, &written, in(context), length(context)));
  require(EVP_CipherUpdate(cipher.get(), out(output), &written, in(input), length(input)));
  return cipher;
}

}  // namespace

Digest sha256(std::initializer_list<std::string_view> parts) {
  thread_local const Owned<EVP_MD_CTX> context = new_sha256_context();
  require(EVP_DigestInit_ex2(context.get(), nullptr, nullptr));
  for (const std::string_view part : parts) require(EVP_DigestUpdate(context.get(), part.data(), part.size()));
  Digest digest;
  require(EVP_DigestFinal_ex(context.get(), out(digest.bytes.data()), nullptr));
  return digest;
}

Digest hmac_sha256(std::string_view key, std::string_view message) {
  thread_local const Owned<EVP_MAC_CTX> context = new_hmac_context();
  require(EVP_MAC_init(context.get(), in(key), key.size(), nullptr));
  require(EVP_MAC_update(context.get(), in(message), message.size()));
  Digest digest;
  std::size_t written = 0;
  require(EVP_MAC_final(context.get(), out(digest.bytes.data()), &written, digest.bytes.size()));
  return digest;
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(in(left), in(right), left.size()) == 0;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  fill_randomly(bytes);
  return bytes;
}

std::string random_alphanumeric(std::size_t count) {
  constexpr std::string_view alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::string text = random_bytes(count);
  for (char& byte : text) {
    // Drawing again, instead of wrapping around, keeps all characters equally likely.
    while (*out(&byte) % 64U >= alphabet.size()) fill_randomly({&byte, 1});
    byte = alphabet[*out(&byte) % 64U];
  }
  return text;
}

std::string seal(const Digest& key, std::string_view plain, std::string_view context) {
  const std::string nonce = random_bytes(nonce_size);
  std::string sealed = nonce;
  sealed.resize(nonce_size + plain.size() + tag_size);
  const auto cipher = run_gcm(Direction::encrypt, key, nonce, context, plain, &sealed[nonce_size]);
  char* const tag = &sealed[nonce_size + plain.size()];
  int written = 0;
  require(EVP_CipherFinal_ex(cipher.get(), out(tag), &written));
  require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_GET_TAG, tag_size, tag));
  return sealed;
}

std::optional<std::string> unseal(const Digest& key, std::string_view sealed, std::string_view context) {
  if (sealed.size() < nonce_size + tag_size) return std::nullopt;
  std::string plain(sealed.size() - nonce_size - tag_size, '\0');
  std::string tag(sealed.substr(nonce_size + plain.size()));
  const auto cipher = run_gcm(Direction::decrypt, key, sealed.substr(0, nonce_size), context,
                              sealed.substr(nonce_size, plain.size()), plain.data());
  require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_SET_TAG, tag_size, tag.data()));
  int written = 0;
  if (EVP_CipherFinal_ex(cipher.get(), out(tag.data()), &written) <= 0) return std::nullopt;
  return plain;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(bytes.size() * 2, '\0');
  char* next = text.data();
  for (const unsigned char byte : bytes) {
    *next++ = digits[byte / 16];
    *next++ = digits[byte % 16];
  }
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes(text.size() / 2, '\0');
  const char* pair = text.data();
  for (char& byte : bytes) {
    if (std::from_chars(pair, pair + 2, *out(&byte), 16).ptr != pair + 2) return std::nullopt;
    pair += 2;
  }
  return bytes;
}

}  // namespace mcpgate::transport
