#pragma once

#include <thread>

#include "proxy/store/postgres/session.hpp"
#include "proxy/store/store.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::store::postgres {

// At the commit, wakes every listener but that of `except`.
void notify(Session& session, ReplicaId except = 0);

// A thread that waits for other replicas' commits on a connection of its own. It also calls `nudge` when it gains or
// loses that connection.
class Listener {
 public:
  Listener(Session session, ReplicaId self, std::function<void()> nudge);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

 private:
  void listen();

  Session session_;
  std::string self_;
  std::function<void()> nudge_;
  transport::StopFlag stop_;
  std::thread thread_;
};

}  // namespace mcpgate::store::postgres
