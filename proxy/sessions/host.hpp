#pragma once

#include <expected>
#include <map>
#include <memory>
#include <string>

#include "proxy/controls/stops.hpp"
#include "proxy/sessions/session.hpp"
#include "proxy/sessions/snapshot.hpp"
#include "proxy/upstream/link.hpp"

namespace mcpgate::sessions {

class HostLink;

using Answers = std::expected<std::string, std::string>;

// What a Host and its links use.
struct HostParts {
  const Snapshots& snapshots;
  const controls::StopsInForce& stops;
  events::Journal& journal;
};

// None for a connection session.
std::vector<std::string> vault_ids_of(const ApiSession* session);

// One host within a session, with its own way to each server. An edge derives from it to carry what servers
// say outside any request. It belongs to the session's loop.
class Host : public std::enable_shared_from_this<Host> {
 public:
  // The profile's capabilities are as the host declared them.
  Host(const HostParts& parts, std::shared_ptr<Session> session, upstream::ClientProfile profile)
      : parts_(parts), session_(std::move(session)), profile_(std::move(profile)) {}
  virtual ~Host() = default;

  [[nodiscard]] const HostParts& parts() const { return parts_; }
  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const upstream::ClientProfile& profile() const { return profile_; }
  [[nodiscard]] mcp::Revision revision() const { return profile_.revision; }

  // The one of the credential that this host's owner has there now.
  [[nodiscard]] std::shared_ptr<servers::SharedServer> shared_server(const Snapshot& snapshot,
                                                                     const config::AgentServer& server) const;
  std::shared_ptr<HostLink> link(const Snapshot& snapshot, const config::AgentServer& server);
  // Those that exist, by the server's gateway-wide name.
  [[nodiscard]] const std::map<std::string, std::shared_ptr<HostLink>>& links() const { return links_; }

  // Also lets go of servers that are no longer this host's to use.
  void announce_list_changes();
  // Requests in flight keep their links until they end.
  virtual void close();

  // `server` is the name that the host's agent uses; empty if the gateway itself speaks.
  virtual void notify_host(std::string_view server, std::string_view method, std::string_view params) = 0;
  virtual transport::Task<Answers> ask_host(json::Value questions, transport::Cancellation& withdrawn) = 0;

  // Set on /mcp, where it applies to every server.
  std::string log_level;

 private:
  const HostParts& parts_;
  std::shared_ptr<Session> session_;
  upstream::ClientProfile profile_;
  std::vector<std::string> vault_ids_ = vault_ids_of(session_->api.get());
  std::map<std::string, std::shared_ptr<HostLink>> links_;
  bool closed_ = false;
};

// The agent whose servers and toolsets the session has now; null if it no longer exists.
std::shared_ptr<const config::Agent> agent_of(const Session& session, const Snapshot& snapshot);

}  // namespace mcpgate::sessions
