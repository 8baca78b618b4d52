#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "proxy/edge/arrival.hpp"
#include "proxy/edge/reply_stream.hpp"

namespace mcpgate::edge {

class ModernRequest;

// The stateless requests of one session that declare the same capabilities. They share their servers'
// sessions, whose capabilities a legacy server fixes at the start.
class ModernHost final : public sessions::Host {
 public:
  // On the session's loop.
  static std::shared_ptr<ModernHost> of(const Arrival& arrival, json::Value meta);
  ModernHost(const Arrival& arrival, upstream::ClientProfile profile)
      : Host(arrival.parts.hosts, arrival.session, std::move(profile)), edge_(arrival.parts) {}

  [[nodiscard]] const Parts& edge() const { return edge_; }

  // Serves `subscriptions/listen` until either side ends it.
  transport::Task<> listen(const Arrival& arrival, methods::Inbound inbound);

  // Calls that await their caller's next round, by the state that it was given.
  std::map<std::string, std::shared_ptr<ModernRequest>, std::less<>> parked;

  void notify_host(std::string_view server, std::string_view method, std::string_view params) override;
  transport::Task<sessions::Answers> ask_host(json::Value questions, transport::Cancellation& withdrawn) override;
  void close() override;

 private:
  struct Subscription {
    std::string id;
    std::string only_server;
    std::set<std::string, std::less<>> methods;
    std::set<std::string, std::less<>> uris;
    std::shared_ptr<ReplyStream> stream;
    transport::Wakeup ended;
  };

  transport::Task<bool> change_subscribers(methods::Inbound inbound, std::string uri, int change);

  const Parts& edge_;
  std::list<Subscription*> subscriptions_;
  std::map<std::pair<std::string, std::string>, int> subscribers_;  // by endpoint and URI
};

}  // namespace mcpgate::edge
