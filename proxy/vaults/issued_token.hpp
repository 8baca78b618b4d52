#pragma once

#include "proxy/oauth/provider.hpp"
#include "proxy/vaults/renewing.hpp"

namespace mcpgate::vaults {

class Broker;

// A token that the provider issues whenever it is asked, and that is therefore never stored: for the gateway's
// client credentials, or in exchange for a signed-in user's own token (RFC 8693, or Entra ID's on-behalf-of grant).
class IssuedToken final : public Renewing {
 public:
  IssuedToken(Broker& broker, config::Server server, std::string principal);

  [[nodiscard]] std::string advice(int status) const override { return what_went_wrong(status) + '.'; }

 private:
  [[nodiscard]] Held held() const override;
  transport::Task<std::optional<oauth::TokenError>> renew() override;
  [[nodiscard]] oauth::Form grant() const;

  Broker& broker_;
  config::Server server_;
  std::string principal_;
  oauth::Provider provider_;
  std::shared_ptr<void> masking_;
  mutable std::mutex held_mutex_;
  Held held_;
};

}  // namespace mcpgate::vaults
