#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mcp/revision.hpp"
#include "policy/decide.hpp"
#include "policy/toolset.hpp"
#include "proxy/config/audit.hpp"
#include "proxy/config/checkers.hpp"
#include "proxy/config/monitoring.hpp"
#include "proxy/config/sandbox.hpp"
#include "proxy/config/sign_in.hpp"
#include "proxy/config/upstream_auth.hpp"

// The loaded configuration: expanded, checked and immutable.
namespace mcpgate::config {

using Seconds = std::chrono::duration<double>;
using StringMap = std::map<std::string, std::string, std::less<>>;

struct Relay {
  bool resources = true;
  bool prompts = true;
  bool sampling = true;
  bool elicitation = true;
  bool apps = true;    // MCP Apps: tools that come with a view for the host to show
  bool roots = false;  // a caller's roots would replace the server's sandbox
  bool operator==(const Relay&) const = default;
};

struct Server {
  enum class Type : std::uint8_t { url, stdio };
  std::string name;
  Type type = Type::url;

  std::string url;
  StringMap headers;
  ServerAuth auth;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;

  std::string command;
  std::vector<std::string> args;
  StringMap env;
  StringMap vault_env;  // a variable's name to that of a secret in the caller's vault
  std::string cwd;
  Sandbox sandbox;
  bool follows_project = false;  // see project.hpp
  bool needs_project = false;

  bool shared = false;                    // "isolation": "shared"
  std::optional<mcp::Revision> revision;  // the one to speak, whatever the host does
  bool observe_validation = false;        // "validation": "observe"
  Relay relay;
  // Extension id to the methods of it that are relayed.
  std::map<std::string, std::vector<std::string>, std::less<>> extensions;
  // A tool's or prompt's own name to its whole name on /mcp.
  StringMap aliases;
  bool mask_results = false;
  bool pin = true;
  policy::Approvers approvers;
  bool digest_results = false;  // "record_results": "digest"

  // Whether each caller has credentials of their own.
  [[nodiscard]] bool personal() const { return auth.per_user || !vault_env.empty(); }
  bool operator==(const Server&) const = default;
};

// A server as one agent sees it.
struct AgentServer {
  std::string name;  // what this agent calls it
  std::shared_ptr<const Server> server;
  policy::Toolset toolset;
};

struct Agent {
  std::string id;  // agent_…, derived from the name
  std::string name;
  std::vector<AgentServer> servers;
  // For the tools that the host runs itself.
  policy::Toolset built_in{.default_config = {.policy = policy::PermissionPolicy::always_allow}};
  // The official Agent object's members, resolved, without id, version and times. Unexpanded and masked.
  std::string definition;
};

struct Key {
  std::string name;
  std::string secret;
  std::vector<Role> roles;
  std::vector<std::string> groups;
  std::string owner;
  std::string agent;

  // Such a key is only for a loopback listener.
  [[nodiscard]] bool is_guessable() const { return secret.size() < 16; }
};

struct Auth {
  bool anonymous = false;
  std::vector<Key> keys;
  std::optional<Oidc> oidc;
};

struct Approvals {
  Seconds hold{50};
  Seconds hold_with_progress{280};  // Codex gives up at 300 s, whatever progress it is sent
  Seconds ask_ttl{86400};
  Seconds grant_ttl{3600};
  std::size_t open_asks_per_principal = 1000;
  bool in_host = false;
};

struct Limits {
  std::size_t message_bytes = std::size_t{32} << 20U;
  std::size_t buffered_bytes = std::size_t{512} << 20U;
  std::size_t json_depth = 128;
  Seconds call_timeout{600};
  Seconds session_idle{1800};
  std::size_t stdio_processes = 64;
  std::size_t sessions = 10000;
  Seconds drain{30};
};

struct Address {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8787;
  bool operator==(const Address&) const = default;
};

// Where the replicas of a shared store reach each other.
struct Replicas {
  std::optional<Address> listen;  // by default the host of `listen`, and any port
  std::string host;               // this one's name or address, if that cannot be worked out
  bool operator==(const Replicas&) const = default;
};

struct FollowedBundle;
struct LocalRules;

struct Config {
  std::filesystem::path file;
  std::filesystem::path data_folder;
  Address listen;
  ListenerTls tls;
  std::string public_url;  // how people and hosts reach the gateway, if not at `listen`
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> allowed_origins;
  std::size_t threads = 0;  // 0: by the number of cores
  std::string log_level = "info";
  std::string store;  // a PostgreSQL URL; empty for SQLite in the data folder
  Replicas replicas;
  std::string master_key;  // empty: the data folder's
  StoredCredentials credentials;

  std::vector<std::shared_ptr<const Server>> servers;
  std::vector<std::shared_ptr<const Agent>> agents;  // the top-level one first
  std::vector<std::string> allow_server_urls;
  Audit audit;
  Auth auth;
  Approvals approvals;
  Seconds mark_lifetime = std::chrono::hours(8);  // of a principal's marks
  Limits limits;
  Monitoring monitoring;
  std::vector<std::string> unresolved;  // references that were left out: see Source::without_secrets
  policy::Policy policy;
  std::vector<Checker> checkers;
  std::shared_ptr<const LocalRules> local_rules;
  std::vector<std::shared_ptr<const FollowedBundle>> bundles;
  std::string bundle_versions;  // as events give them; empty without a bundle
  // Every credential that the file holds or refers to, for masking.
  std::vector<std::string> secrets;
  PrivatePaths private_paths;

  // The file and its rule files as one JSON text, unexpanded and masked, and that text's SHA-256 in hex.
  std::string stored_form;
  std::string digest;
};

}  // namespace mcpgate::config
