#pragma once

#include <expected>
#include <memory>
#include <string_view>

#include "proxy/auth/identity.hpp"

// What a token says, without I/O.
namespace mcpgate::auth {

struct Jwt;

// Its texts are fixed, so that nothing of a token reaches a log.
struct Rejection {
  std::string_view code;
  std::string_view message;
  int status = 401;
};

// Checks all but the signature, which comes later so that no stray token makes the gateway fetch keys.
std::expected<Identity, Rejection> read_claims(const Jwt& token, const config::Oidc& oidc, Identity::Time now);

// Gives a verified identity the agent, servers and roles of its groups. Says why if it may not come in.
std::optional<Rejection> apply_groups(Identity& identity, const config::Oidc& oidc, const std::string& default_agent);

bool is_in(const Identity& identity, const config::GroupGrant& grant);
// Those that are reserved for groups, and for none of this identity's.
std::vector<std::string> servers_barred_to(const Identity& identity, const std::vector<config::GroupGrant>& grants);

}  // namespace mcpgate::auth
