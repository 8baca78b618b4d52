#pragma once

#include <functional>

#include "proxy/config/current.hpp"
#include "proxy/events/shapes.hpp"
#include "proxy/store/store.hpp"
#include "transport/periodic.hpp"

namespace mcpgate::asks {

// The calls that hosts were told to run and have not reported on. Each is a row whose state is its session's id. A
// restart does not cut such a call off, so its result is still taken afterwards. It belongs to the home loop.
class HostCalls {
 public:
  static constexpr const char* table = "host_calls";

  HostCalls(store::Store& store, const config::Current& config, std::function<store::Time()> now)
      : store_(store), config_(config), now_(std::move(now)) {}

  static store::Change insertion(const events::Use& use, store::Time now);
  // Conflicts if the call has its result.
  static store::Change removal(const events::Use& use);

  // Both close calls with an unknown outcome: those of one session, and from now on those past the time limit.
  transport::Task<> close_all_of(std::string session_id, std::string code, mcp::Reply reply);
  transport::Task<> start();

 private:
  transport::Task<> expire();
  void close(const store::Row& row, std::string_view code, const mcp::Reply& reply);

  store::Store& store_;
  const config::Current& config_;
  std::function<store::Time()> now_;
  transport::Periodic expiry_;
};

}  // namespace mcpgate::asks
