#include "policy/auto/session/read_secrets.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "mcp/base64.hpp"
#include "policy/auto/path_text.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::size_t shortest_secret = 6;
constexpr std::size_t window = 12;
constexpr std::size_t max_windows = 3000;
constexpr std::size_t max_searched = 256 * 1024;

int hex_digit(char c) {
  const auto at = static_cast<int>(std::string_view("0123456789abcdefABCDEF").find(c));
  return at >= 16 ? at - 6 : at;
}

// The printable stretches that `text` decodes to, after `skip` digits. Other characters are passed over, since
// encoded data is often cut into lines or labels.
std::string decode(std::string_view text, int (*digit_of)(char), int digit_bits, int skip) {
  std::string decoded;
  std::size_t stretch = 0;
  unsigned pending = 0;
  int bits = 0;
  for (const char c : text) {
    const int digit = digit_of(c);
    if (digit < 0 || skip-- > 0) continue;
    pending = (pending << digit_bits) | static_cast<unsigned>(digit);
    bits += digit_bits;
    if (bits < 8) continue;
    bits -= 8;
    const auto byte = static_cast<char>(pending >> bits);
    if (byte > ' ' && byte < 0x7F) {
      decoded += byte;
      continue;
    }
    decoded.resize(decoded.size() - stretch < shortest_secret ? stretch : decoded.size() + 1);
    stretch = decoded.size();
  }
  return decoded;
}

}  // namespace

void ReadSecrets::add(std::string_view secret, Secrecy secrecy) {
  if (secret.size() < shortest_secret) return;
  const auto size = std::min(secret.size(), window);
  // The start is left out: it is often a prefix that all keys of a kind share.
  const auto first = std::min(secret.size() / 3, secret.size() - size);
  const auto step = std::max<std::size_t>(4, secret.size() / 24);
  for (auto at = secret.size() - size; at >= first && at < secret.size(); at -= step) {
    const auto part = secret.substr(at, size);
    const bool frame = part.find_first_of(" \n\\") != std::string_view::npos || part.contains("--");
    if (secret.size() > 100 && frame) continue;
    full_ = full_ || windows_.size() >= max_windows;
    if (full_) return;
    auto& known = windows_[fingerprinter_.of_bytes(part)];
    known = std::max(known, secrecy);
    window_sizes_ |= 1U << size;
  }
}

Secrecy ReadSecrets::find_plain(std::string_view text) const {
  auto found = Secrecy::none;
  for (auto sizes = window_sizes_; sizes != 0; sizes &= sizes - 1) {
    const auto size = static_cast<std::size_t>(std::countr_zero(sizes));
    for (std::size_t at = 0; at + size <= text.size(); ++at) {
      const auto known = windows_.find(fingerprinter_.of_bytes(text.substr(at, size)));
      if (known != windows_.end()) found = std::max(found, known->second);
    }
  }
  return found;
}

Secrecy ReadSecrets::find_encoded(std::string_view text, int layers) const {
  auto found = find_plain(text);
  if (layers == 0 || text.size() < shortest_secret) return found;
  if (text.contains('%')) found = std::max(found, find_encoded(text::percent_decode(text), layers - 1));
  for (int skip = 0; skip < 4; ++skip) {
    found = std::max(found, find_encoded(decode(text, mcp::base64_digit, 6, skip), layers - 1));
    if (skip < 2) found = std::max(found, find_encoded(decode(text, hex_digit, 4, skip), layers - 1));
  }
  return found;
}

Secrecy ReadSecrets::find_in(std::string_view text) const {
  if (windows_.empty()) return Secrecy::none;
  const auto found = find_encoded(text.substr(0, max_searched), 2);
  return full_ || text.size() > max_searched ? std::max(found, Secrecy::unchecked) : found;
}

}  // namespace mcpgate::policy
