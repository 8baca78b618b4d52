#pragma once

#include <array>
#include <string_view>

namespace mcpgate::config {

// The official webhook that an event of the log gives rise to.
struct WebhookName {
  std::string_view event;
  std::string_view webhook;
  std::string_view id_key;  // in the event's `gateway` and in the webhook's `data`
};

inline constexpr auto webhook_names = std::to_array<WebhookName>({
    {"session.status_idle", "session.status_idled", "session_id"},
    {"session.status_running", "session.status_run_started", "session_id"},
    {"session.status_terminated", "session.status_terminated", "session_id"},
    {"session.updated", "session.updated", "session_id"},
    {"session.deleted", "session.deleted", "session_id"},
    {"gateway.agent_created", "agent.created", "agent_id"},
    {"gateway.agent_updated", "agent.updated", "agent_id"},
    {"gateway.agent_archived", "agent.archived", "agent_id"},
});

}  // namespace mcpgate::config
