#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "mcp/json/document.hpp"
#include "transport/loop.hpp"

namespace mcpgate::sessions {

class ApiSession;

// The MCP calls that hosts have said are coming, each for an API session. Thread-safe.
class Announcements {
 public:
  // The host may ask its own user between the announcement and the call.
  static constexpr std::chrono::hours lifetime{1};
  // Past this, a principal's oldest gives way.
  static constexpr std::size_t most_per_principal = 1000;

  void add(const std::string& principal, std::string tool_use_id, std::shared_ptr<ApiSession> session,
           transport::Clock::time_point now = transport::Clock::now());
  // Null unless the call was announced, which is good for one.
  std::shared_ptr<ApiSession> take(const std::string& principal, std::string_view tool_use_id,
                                   transport::Clock::time_point now = transport::Clock::now());
  // Most hosts give a call no id that both their hook and their MCP client know, so it is announced by what it is.
  // `tool` may have the host's name for the server in front. Empty for very large arguments.
  static std::string id_by_content(std::string_view tool, json::Value arguments);
  std::shared_ptr<ApiSession> take_by_content(const std::string& principal, std::string_view tool,
                                              json::Value arguments);
  void forget(const std::function<bool(std::string_view session_id)>& selected);

 private:
  struct Announcement {
    std::string tool_use_id;
    std::shared_ptr<ApiSession> session;
    transport::Clock::time_point expires;
  };

  std::atomic<bool> any_by_content_ = false;
  std::mutex mutex_;
  std::map<std::string, std::list<Announcement>> by_principal_;  // the newest first
};

}  // namespace mcpgate::sessions
