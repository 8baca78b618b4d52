#include "proxy/auth/console_pass.hpp"

#include <algorithm>

#include "proxy/store/labels.hpp"

namespace mcpgate::auth {

std::string ConsolePass::seal(const transport::Digest& key) const {
  std::string plain(key_fingerprint.data(), key_fingerprint.size());
  plain += std::to_string(expires_at.time_since_epoch().count());
  return std::string(prefix) + transport::to_hex(transport::seal(key, plain, prefix));
}

std::optional<ConsolePass> ConsolePass::unseal(const transport::Digest& key, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  const auto plain = transport::unseal(key, transport::from_hex(text.substr(prefix.size())).value_or(""), prefix);
  if (!plain) return std::nullopt;
  ConsolePass pass;
  const std::size_t time_at = plain->copy(pass.key_fingerprint.data(), pass.key_fingerprint.size());
  pass.expires_at += std::chrono::milliseconds(store::parse_decimal(plain->substr(time_at)).value_or(0));
  return pass;
}

bool is_beyond_its_pass(const Identity& identity, std::string_view method, std::string_view route) {
  constexpr auto changed_in_the_console =
      std::to_array<std::string_view>({"/v1/sessions/{}/events", "/v1/gateway/standing_approvals", "/v1/gateway/stops",
                                       "/v1/gateway/marks", "/v1/gateway/tools/accept"});
  return method != "GET" && identity.token == ConsolePass::prefix &&
         std::ranges::none_of(changed_in_the_console, [&](std::string_view start) { return route.starts_with(start); });
}

}  // namespace mcpgate::auth
