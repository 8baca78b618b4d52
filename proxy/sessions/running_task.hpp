#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mcp/message.hpp"
#include "transport/byte_budget.hpp"
#include "transport/wakeup.hpp"

namespace mcpgate::sessions {

class HostLink;

// A call that its server has answered with a task. It belongs to the session that made it, and is reached through the
// link that it was made on.
struct RunningTask {
  std::string id;
  bool modern = false;
  std::shared_ptr<HostLink> link;
  // Set once the result is known.
  std::optional<mcp::Reply> result;
  bool cancelled = false;
  bool watched = true;     // until the call's event is closed
  bool forgotten = false;  // to make room for a newer one
  transport::Clock::time_point began = transport::Clock::now();
  transport::ByteBudget::Lease id_lease;
  transport::Wakeup wakeup;
};

}  // namespace mcpgate::sessions
