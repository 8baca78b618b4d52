#pragma once

#include <memory>
#include <string>

#include "proxy/auth/key_set.hpp"
#include "proxy/config/sign_in.hpp"
#include "proxy/oauth/web.hpp"
#include "proxy/store/store.hpp"
#include "transport/published.hpp"

namespace mcpgate::auth {

// What the gateway knows of the identity provider. The store keeps a copy, so that a restart during an outage
// locks nobody out.
class Provider : public std::enable_shared_from_this<Provider> {
 public:
  struct Endpoints {
    std::string authorization;
    std::string token;
  };

  Provider(store::Store& store, transport::Loop& home, config::Oidc settings);

  // These four run on the home loop. Null without settings, and `running` if they are unchanged.
  static transport::Task<std::shared_ptr<Provider>> open(store::Store& store, std::optional<config::Oidc> settings,
                                                         std::shared_ptr<Provider> running);
  // Fetches now, and then from time to time.
  void start();
  void stop();
  // After stop(), gives a fetch that is under way a second to end.
  transport::Task<> settle();

  [[nodiscard]] const std::shared_ptr<const config::Oidc>& settings() const { return settings_; }
  [[nodiscard]] std::shared_ptr<const KeySet> keys() const { return keys_.get(); }
  [[nodiscard]] std::shared_ptr<const Endpoints> endpoints() const { return endpoints_.get(); }
  // Itself, unless people have an issuer of their own.
  [[nodiscard]] Provider& for_people() { return for_people_ ? *for_people_ : *this; }
  [[nodiscard]] const oauth::Web& web() const { return web_; }

  // From any loop. Joins the fetch that is under way, or starts one unless a caller did so a moment ago.
  transport::Task<> refresh_on_demand();

 private:
  void begin_refresh();
  void adopt(std::string record);
  transport::Task<> keep(std::string record);
  transport::Task<std::expected<std::string, std::string>> fetch_record() const;
  static transport::Task<> refresh(std::shared_ptr<Provider> self);
  transport::Task<> join_or_refresh();

  store::Store& store_;
  transport::Loop& home_;
  std::shared_ptr<const config::Oidc> settings_;
  std::shared_ptr<Provider> for_people_;
  oauth::Web web_;
  transport::Published<KeySet> keys_{std::make_shared<KeySet>()};
  transport::Published<Endpoints> endpoints_{std::make_shared<Endpoints>()};

  std::string record_;  // as stored: the endpoints and the keys
  bool fetching_ = false;
  bool failing_ = false;
  bool stopped_ = false;
  transport::Clock::time_point next_demand_;
  transport::Wakeup fetched_;
  transport::Timer timer_;
};

}  // namespace mcpgate::auth
