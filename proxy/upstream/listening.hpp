#pragma once

#include <set>

#include "proxy/upstream/connection.hpp"

namespace mcpgate::upstream {

using Uris = std::set<std::string, std::less<>>;

// Keeps one `subscriptions/listen` request open on a modern connection.
class Listening final : public Peer {
 public:
  // Asks for the list changes that the server offers, and for these resources. Null if that is nothing.
  static std::shared_ptr<Listening> start(std::shared_ptr<Connection> connection, const Uris& uris);

  // Returns when the server has acknowledged or refused, or has taken too long.
  transport::Task<> answered();
  [[nodiscard]] const std::optional<mcp::Reply>& refusal() const { return refusal_; }
  void stop();

  void notify(std::string_view method, std::string_view params) override;
  transport::Task<std::expected<std::string, std::string>> provide(std::string input_requests,
                                                                   transport::Cancellation& withdrawn) override;

 private:
  static transport::Task<> run(std::shared_ptr<Listening> self, std::shared_ptr<Connection> connection,
                               json::Document params);
  void settle();

  Deadline deadline_;
  bool answered_ = false;
  transport::Wakeup changed_;
  std::optional<mcp::Reply> refusal_;
};

}  // namespace mcpgate::upstream
