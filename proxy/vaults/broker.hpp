#pragma once

#include <functional>
#include <span>

#include "proxy/auth/identity.hpp"
#include "proxy/config/current.hpp"
#include "proxy/oauth/resource.hpp"
#include "proxy/upstream/credential.hpp"
#include "proxy/vaults/challenges.hpp"
#include "proxy/vaults/shelf.hpp"

// The credentials with which the gateway calls servers: those that people have linked or put in vaults, kept sealed on
// the Shelf, and those that it obtains itself. The Broker chooses one for each caller and server.
namespace mcpgate::vaults {

class StoredToken;

// Whose credentials a request may use.
struct Holder {
  const auth::Identity& identity;
  std::span<const std::string> vault_ids;  // the session's
  std::string_view project;                // likewise; it has no bearing on credentials
};

// Chooses the credential with which each caller reaches each server. While one is in use, the same account always
// gets the same object, and no other account does. Thread-safe, except as noted.
class Broker {
 public:
  using CredentialPtr = std::shared_ptr<upstream::Credential>;
  // `changed` runs on the home loop when a principal's credentials have changed, or with none the gateway's.
  Broker(store::Store& store, fleet::Fleet& fleet, const config::Current& config, std::string_view master_key,
         std::function<void(const std::string& principal)> changed);

  // On the home loop, before the config takes effect. False if the store cannot be read.
  transport::Task<bool> configure(const config::Config& config);

  // Null if the server needs none.
  CredentialPtr for_gateway(const config::Server& server);
  // Null if the gateway's serves this caller too.
  CredentialPtr for_caller(const config::Server& server, const Holder& holder);
  std::shared_ptr<StoredToken> stored(const Record& record);

  // Keeps a signed-in caller's latest token in memory, if any server exchanges it.
  void note_caller(const std::shared_ptr<const auth::Identity>& identity);
  [[nodiscard]] std::string token_of_caller(const std::string& principal) const;
  Challenges& challenges() { return challenges_; }

  // The principal is empty for the gateway's own.
  static std::string login_id(std::string_view server, std::string_view principal);
  [[nodiscard]] RecordPtr login(const config::Server& server, std::string_view principal) const;
  static std::string how_to_link(const std::string& server, bool for_gateway);

  // These two give null if the config has no such server.
  [[nodiscard]] std::shared_ptr<const config::Server> server_named(std::string_view name) const;
  [[nodiscard]] std::shared_ptr<const config::Server> server_at(const std::string& comparable_url) const;
  // Trusts the hosts that the operator named for this server, which may be null, or for all.
  [[nodiscard]] oauth::Web web_for(const config::Server* server) const;

  void announce(const std::string& principal) const { changed_(principal); }
  [[nodiscard]] const Shelf& shelf() const { return shelf_; }
  // For what only the home loop may do.
  Shelf& shelf_at_home() {
    home_.require_current();
    return shelf_;
  }
  [[nodiscard]] store::Store& store() const { return store_; }
  [[nodiscard]] transport::Loop& home() const { return home_; }
  [[nodiscard]] const std::shared_ptr<policy::LiveSecrets>& secrets() const { return secrets_; }

 private:
  CredentialPtr shared(const std::string& key, const std::function<CredentialPtr()>& make);
  CredentialPtr issued(const config::Server& server, const std::string& principal);
  CredentialPtr lacking(const config::Server& server, const std::string& principal);
  CredentialPtr variables(const config::Server& server, const Holder& holder);
  // From the session's vaults, and then, if the server is a personal one, from the caller's own.
  [[nodiscard]] RecordPtr from_vaults(const config::Server& server, const Holder& holder,
                                      const std::function<bool(const Record&)>& fits) const;

  store::Store& store_;
  transport::Loop& home_;
  std::string master_key_;
  const config::Current& config_;
  std::function<void(const std::string&)> changed_;
  std::shared_ptr<policy::LiveSecrets> secrets_ = std::make_shared<policy::LiveSecrets>();
  Shelf shelf_;
  Challenges challenges_;
  std::atomic<bool> exchanges_ = false;

  mutable std::mutex mutex_;
  std::map<std::string, std::weak_ptr<upstream::Credential>> in_use_;
  std::size_t sweep_at_ = 0;
  std::map<std::string, std::shared_ptr<const auth::Identity>> callers_;
};

}  // namespace mcpgate::vaults
