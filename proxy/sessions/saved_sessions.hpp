#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "proxy/store/store.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::sessions {

// What another replica needs to carry on an MCP session.
struct SavedSession {
  std::string handle;
  std::string principal;
  std::string agent;
  std::string api_id;  // if it is inside an API session
  std::string lane;
  store::Seq opened_after = 0;
  std::string client;  // as its edge describes it; empty for a stateless caller
};

// The MCP sessions in a shared store, sealed. All but sweep() is thread-safe.
class SavedSessions {
 public:
  SavedSessions(store::Store& store, std::string_view master_key);

  // `name` is what the session's requests are known by: its handle, or a stateless caller's key.
  void save(const SavedSession& session, std::string_view name);
  void erase(const std::string& handle, std::string_view name);
  store::Read<std::optional<SavedSession>> find(std::string name);

  // Erases the sessions and memories that have been dormant at each sweep for `idle_limit`.
  transport::Task<> sweep(std::function<bool(const std::string& handle)> dormant, transport::Duration idle_limit);

 private:
  store::Store& store_;
  transport::Digest key_;
  std::map<std::string, transport::Clock::time_point> dormant_since_;
};

}  // namespace mcpgate::sessions
