#pragma once

#include <functional>
#include <memory>

#include "mcp/json/document.hpp"
#include "proxy/cli/client_options.hpp"
#include "proxy/config/config.hpp"
#include "proxy/store/store.hpp"

namespace mcpgate::cli {

// The log and the pins that a replay reads. Calls block, and throw if they fail.
class ReplaySource {
 public:
  using EventVisitor = std::function<bool(json::Value event)>;
  using ToolVisitor = std::function<void(std::string_view server, json::Value definition)>;

  // Without a URL, the draft's PostgreSQL store or that of a data folder that is given. Otherwise the running gateway.
  static std::unique_ptr<ReplaySource> open(const ClientOptions& options, const config::Config& draft);
  // What `audit export` wrote. It has no tools.
  static std::unique_ptr<ReplaySource> open_export(const std::string& path);
  virtual ~ReplaySource() = default;

  virtual void each_tool(const ToolVisitor& visit) = 0;
  // Oldest first, `query.limit` at a time, until `visit` returns false. Of the filters, only the types, `since`,
  // `until` and the session apply. The visitor may use this source.
  virtual void each_event(store::Query query, const EventVisitor& visit) = 0;

  // Whether the session has, or may have had, a message or a result before that seq.
  virtual bool has_earlier_text(const std::string& session_id, std::int64_t seq);
  virtual bool is_api_session(const std::string& session_id);
};

}  // namespace mcpgate::cli
