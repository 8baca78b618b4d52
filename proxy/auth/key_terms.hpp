#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "proxy/auth/identity.hpp"

namespace mcpgate::auth {

// What a configuration makes of a key beyond the key's own terms: the default agent, and what the rows of
// `auth.oidc.groups` give to its groups or reserve for others.
class KeyTerms {
 public:
  KeyTerms() = default;
  explicit KeyTerms(const config::Config& config);

  // Also to an identity that had other terms before.
  void apply(Identity& key);
  // Whether keys come out the same under both.
  [[nodiscard]] bool equals(const KeyTerms& other) const;

 private:
  std::vector<std::shared_ptr<const config::Agent>> agents_;
  std::vector<config::GroupGrant> grants_;
  // Keys with the same agent and the same barred servers share one narrowed agent.
  std::map<std::pair<std::string, std::vector<std::string>>, std::shared_ptr<const config::Agent>> narrowed_;
};

}  // namespace mcpgate::auth
