#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "policy/rules/rate_limits.hpp"
#include "proxy/config/config.hpp"
#include "proxy/history/replay_marks.hpp"
#include "proxy/history/replay_report.hpp"
#include "proxy/history/replay_session.hpp"

namespace mcpgate::history {

// From what an event has under `gateway`.
policy::Actor recorded_actor(json::Value details);

// Decides recorded calls again under a draft config, in bounded memory.
class Replay {
 public:
  // Whether the session has a message or a result before that seq.
  using HasEarlierText = std::function<bool(const std::string& session_id, std::int64_t seq)>;
  // Whether a tool without a definition is judged by its name, since the source has no definitions at all.
  enum class Tools : std::uint8_t { pinned, by_name };

  // Without `is_api_session`, all marks belong to principals.
  Replay(const config::Config& draft, HasEarlierText has_earlier_text, ReplayMarks::IsApiSession is_api_session = {},
         Tools tools = Tools::pinned);

  void add_tool(std::string_view server, json::Value definition);
  void add_tool(std::string_view server, const std::shared_ptr<const policy::Tool>& tool);
  // The types of event that give `auto` a session's text.
  static std::vector<std::string> text_types();
  // The types of event that add_event needs under this draft.
  [[nodiscard]] std::vector<std::string> event_types() const;
  // In the log's order.
  void add_event(json::Value event);
  [[nodiscard]] const ReplayReport& report() const { return report_; }
  // How long before the first call that counts its marks and sums may have been set.
  [[nodiscard]] std::chrono::milliseconds lead_time() const;
  void forget_report() { report_ = {}; }

 private:
  struct Recorded;
  using ByName = std::map<std::string, std::shared_ptr<const policy::Tool>, std::less<>>;

  void replay_call(json::Value event);
  // False if the draft denies it.
  bool judge_call(const Recorded& recorded, policy::Call& call, ReplaySession* session);
  bool report(const Recorded& recorded, const policy::Decision& draft);
  bool cannot_tell(const Recorded& recorded, std::string_view cause);
  bool decide_again(const Recorded& recorded, const policy::Call& call, ReplaySession* session, bool policy_is_known);
  bool lacks_text(ReplaySession& session);
  const policy::Tool* find_tool(std::string_view server, std::string_view name, json::Value arguments);

  const config::Config& draft_;
  HasEarlierText has_earlier_text_;
  bool tools_by_name_;
  bool uses_auto_ = false;
  bool has_erased_text_ = false;
  std::map<std::string, ByName, std::less<>> tools_;
  ReplaySessions sessions_;
  policy::RateCounters counters_;
  ReplayMarks marks_;
  ReplayReport report_;
};

}  // namespace mcpgate::history
