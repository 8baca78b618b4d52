#pragma once

#include <cstdint>
#include <string>

#include "mcp/json/document.hpp"
#include "proxy/sessions/snapshot.hpp"
#include "proxy/store/store.hpp"

// What the store keeps of a session that was made through the API.
namespace mcpgate::sessions {

// The first event of every session, of either kind.
inline constexpr const char* session_opened_type = "gateway.session_opened";

// At any place, unless one is given.
std::string new_session_id(std::string_view place = {});
// Whether the text could be the id of a session, an agent or an environment.
bool looks_like_id(std::string_view text);

// One version of an agent, which no reload changes.
struct PinnedAgent {
  std::string id;
  std::int64_t version = 0;
  json::Document definition;  // as config::Agent has it
  json::Document servers;     // the agent's name for each server, to the gateway-wide one

  static PinnedAgent of(const config::Agent& agent, const Snapshot& snapshot);
  static json::Document servers_of(const config::Agent& agent);

  [[nodiscard]] std::string shown_in_session() const;
  // Its toolsets, over those of its servers that this configuration still has.
  [[nodiscard]] config::Agent bind(const config::Config& config) const;
  // A key that names an agent may use no other.
  [[nodiscard]] bool open_to(const auth::Identity& identity, const Snapshot& snapshot) const;
};

struct SessionRecord {
  static constexpr const char* table = "sessions";

  std::string id;
  std::int64_t revision = 0;  // the row's state; 0 until it is stored
  PinnedAgent agent;
  std::string environment_id;
  std::string title;
  std::string metadata = "{}";
  std::vector<std::string> vault_ids;
  bool async_tools = false;
  std::string created_at;
  std::string updated_at;
  std::string archived_at;

  std::string creator;  // the principal whose host keys may use it
  std::string owner;    // the principal whose agent keys may; empty until the first call
  std::string external_id;
  std::string cwd;
  bool always_accept_messages = false;
  bool deleted = false;  // only ever in the cache

  static SessionRecord from_row(const store::Row& row);
  // Conflicts unless the row is still at this revision, and takes it to the next.
  [[nodiscard]] store::Change next_revision() const;
};

}  // namespace mcpgate::sessions
