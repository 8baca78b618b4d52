#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "policy/decide.hpp"
#include "proxy/config/config.hpp"

namespace mcpgate::history {

// The marks that recorded conversations would have had under a draft config.
class ReplayMarks {
 public:
  using IsApiSession = std::function<bool(const std::string& session_id)>;

  ReplayMarks(const config::Config& draft, IsApiSession is_api_session)
      : draft_(draft), is_api_session_(std::move(is_api_session)) {}

  [[nodiscard]] bool in_use() const;
  // Besides MCP calls.
  static std::vector<std::string> event_types();

  // Of the event's conversation, at its time.
  std::vector<policy::Mark>& of(json::Value event);
  // For a call that would have run.
  void add_call(json::Value event, const policy::Call& call);
  // One of event_types().
  void add_event(json::Value event, const policy::Actor& actor);

 private:
  const config::Config& draft_;
  IsApiSession is_api_session_;
  std::map<std::string, bool> api_sessions_;
  std::map<std::string, std::vector<policy::Mark>, std::less<>> by_session_;
  std::map<std::string, std::vector<policy::Mark>, std::less<>> by_principal_;
};

}  // namespace mcpgate::history
