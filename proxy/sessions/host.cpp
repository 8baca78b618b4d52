#include "proxy/sessions/host.hpp"

#include <algorithm>

#include "proxy/sessions/api_sessions.hpp"
#include "proxy/sessions/host_link.hpp"

namespace mcpgate::sessions {

std::shared_ptr<const config::Agent> agent_of(const Session& session, const Snapshot& snapshot) {
  return session.api ? session.api->agent(snapshot) : snapshot.agent(session.owner->actor.agent);
}

std::vector<std::string> vault_ids_of(const ApiSession* session) {
  return session != nullptr ? session->record()->vault_ids : std::vector<std::string>();
}

std::shared_ptr<servers::SharedServer> Host::shared_server(const Snapshot& snapshot,
                                                           const config::AgentServer& server) const {
  return snapshot.servers.at(server.server->name)->serving({*session_->owner, vault_ids_, session_->project});
}

std::shared_ptr<HostLink> Host::link(const Snapshot& snapshot, const config::AgentServer& server) {
  const std::shared_ptr<servers::SharedServer> serving = shared_server(snapshot, server);
  const auto known = links_.find(server.server->name);
  if (known != links_.end() && known->second->leads_to(*serving)) return known->second;
  std::shared_ptr<HostLink> opened = HostLink::open(*this, serving, server.name);
  if (!closed_) links_[server.server->name] = opened;
  return opened;
}

void Host::announce_list_changes() {
  const std::shared_ptr<const Snapshot> snapshot = parts_.snapshots.get();
  const std::shared_ptr<const config::Agent> agent = agent_of(*session_, *snapshot);
  std::erase_if(links_, [&](const auto& entry) {
    return !agent || std::ranges::none_of(agent->servers, [&](const config::AgentServer& server) {
      return !server.toolset.closed() && server.server->name == entry.first &&
             entry.second->leads_to(*shared_server(*snapshot, server));
    });
  });
  for (const std::string_view list : {"tools", "prompts", "resources"})
    notify_host({}, "notifications/" + std::string(list) + "/list_changed", {});
}

void Host::close() {
  closed_ = true;
  links_.clear();
}

}  // namespace mcpgate::sessions
