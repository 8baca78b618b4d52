#pragma once

#include "mcp/json/writer.hpp"
#include "proxy/managed/request.hpp"

namespace mcpgate::managed {

// One version of an agent from the config file or the API.
struct StoredAgent {
  sessions::PinnedAgent pinned;
  std::string created_at;
  std::string updated_at;
  std::string archived_at;
  bool from_file = false;
  bool latest = true;

  // From its row among the latest versions. Nothing for an agent that the file no longer has.
  static std::optional<StoredAgent> from_row(const store::Row& row, const sessions::Snapshot& snapshot);
  // The official Agent object.
  [[nodiscard]] std::string shown() const;
  [[nodiscard]] std::string row_value() const;
};

// Version 0 is the latest.
Task<Checked<StoredAgent>> find_agent(const Context& context, std::string_view id, std::int64_t version = 0);
Task<Checked<StoredAgent>> version_of(const Context& context, StoredAgent latest, std::int64_t version);

// The agent with these members of its definition replaced, checked as a whole. Its servers stay bound as they are
// unless `mcp_servers` is among them. `where` is the JSON Pointer that faults are named under.
Checked<sessions::PinnedAgent> redefined(const Context& context, sessions::PinnedAgent agent,
                                         std::span<const json::Edit> edits, std::string_view where = {});
// The members of an object, other than those named.
std::vector<json::Edit> edits_from(json::Value object, std::initializer_list<std::string_view> except = {});

}  // namespace mcpgate::managed
