#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The settings for who may reach the gateway, and over what.
namespace mcpgate::config {

// `person` is held by everyone who signed in under the audience for people, and cannot be given.
enum class Role : std::uint8_t { agent, host, approver, auditor, admin, person };

struct ListenerTls {
  std::string certificate_file;  // empty: the listener speaks plain HTTP
  std::string key_file;
  bool ended_by_proxy = false;

  [[nodiscard]] bool on_listener() const { return !certificate_file.empty(); }
};

// What the members of one of the identity provider's groups get.
struct GroupGrant {
  std::string group;
  std::string agent;
  std::vector<std::string> servers;  // reserved for the groups that name them
  std::vector<Role> roles;           // as people, never through an MCP token
  bool operator==(const GroupGrant&) const = default;
};

// The OAuth client through which people sign in to the console and the command line.
struct People {
  std::string issuer;  // may differ from that of MCP tokens, for providers that give each issuer one audience
  std::string audience;
  std::string client_id;
  std::string client_secret;
  std::string scope = "openid offline_access";
  std::string audience_parameter = "resource";  // what asks the provider for the audience; may be empty
  std::string loopback_host = "127.0.0.1";      // how the redirect URI of `login` names this machine
  std::uint16_t loopback_port = 0;
  std::chrono::seconds hook_key_life = std::chrono::days(7);
  bool operator==(const People&) const = default;
};

struct Oidc {
  std::string issuer;
  std::vector<std::string> audiences;
  std::vector<std::string> algorithms = {"RS256", "PS256", "ES256"};
  std::vector<std::string> scopes;  // that MCP hosts are told to ask for
  // The endpoints that the provider knows, if it must know them. The first is announced for all others.
  std::vector<std::string> resources;
  std::string jwks_uri;  // empty: discovered
  std::string ca_file;
  std::chrono::seconds key_refresh{600};

  std::string principal_claim = "sub";
  std::string principal_prefix;
  std::string groups_claim = "groups";
  bool missing_groups_are_none = false;
  bool require_group = false;
  std::vector<GroupGrant> groups;
  std::optional<People> people;
  bool operator==(const Oidc&) const = default;
};

}  // namespace mcpgate::config
