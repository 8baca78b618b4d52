#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "proxy/auth/identity.hpp"
#include "proxy/controls/stops.hpp"
#include "proxy/sessions/session_registry.hpp"
#include "transport/http_server.hpp"

namespace mcpgate::sessions {

// Ends the streams and sessions of credentials that were revoked or have expired, and of people who were offboarded.
// Thread-safe.
class CredentialWatch {
 public:
  CredentialWatch(const Snapshots& snapshots, const controls::StopsInForce& stops, SessionRegistry& sessions)
      : snapshots_(snapshots), stops_(stops), sessions_(sessions) {}

  // On the loop that writes the stream.
  void add_stream(std::shared_ptr<const auth::Identity> identity, const std::shared_ptr<transport::Exchange>& exchange);

  void check();

 private:
  struct Stream {
    std::shared_ptr<const auth::Identity> identity;
    std::weak_ptr<transport::Exchange> exchange;
    transport::Loop::Handle loop;
  };

  const Snapshots& snapshots_;
  const controls::StopsInForce& stops_;
  SessionRegistry& sessions_;
  std::mutex mutex_;
  std::vector<Stream> streams_;
};

}  // namespace mcpgate::sessions
