#pragma once

#include <map>
#include <mutex>

#include "proxy/fleet/fleet.hpp"
#include "proxy/oauth/challenge.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::vaults {

// What a server last demanded of each login, for the next one to ask for. Replicas share it, since that login may
// begin on another one. Thread-safe.
class Challenges {
 public:
  static constexpr const char* table = "login_challenges";

  Challenges(fleet::Fleet& fleet, std::string_view master_key);

  // An empty header forgets it.
  void note(const std::string& login_id, std::string_view header);
  [[nodiscard]] oauth::Challenge of(const std::string& login_id) const;

 private:
  void follow(fleet::Items items, fleet::Source source);

  fleet::Fleet& fleet_;
  transport::Digest key_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> headers_;
};

}  // namespace mcpgate::vaults
