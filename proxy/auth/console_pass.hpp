#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "proxy/auth/identity.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::auth {

// What a browser keeps in place of a key, so that the key itself never lies in its storage. It stands for that key for
// a day at most, ends with it, and can change only what the console changes. It is sealed, so nothing is stored.
struct ConsolePass {
  static constexpr std::string_view prefix = "mcpgate_pass_";
  static constexpr std::chrono::hours life{24};

  std::array<char, 32> key_fingerprint{};
  Identity::Time expires_at;

  [[nodiscard]] std::string seal(const transport::Digest& key) const;
  static std::optional<ConsolePass> unseal(const transport::Digest& key, std::string_view text);
};

// `route` is a pattern of the table of routes.
bool is_beyond_its_pass(const Identity& identity, std::string_view method, std::string_view route);

}  // namespace mcpgate::auth
