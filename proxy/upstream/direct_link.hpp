#pragma once

#include "proxy/upstream/listening.hpp"
#include "proxy/upstream/outgoing.hpp"

namespace mcpgate::upstream {

// A link that has its connection to itself, on its own loop.
class DirectLink final : public Link, public std::enable_shared_from_this<DirectLink> {
 public:
  // The last copy of the result closes the link, from any thread; requests under way then fail.
  static std::shared_ptr<DirectLink> create(transport::Loop& loop, std::shared_ptr<ServerState> server,
                                            std::shared_ptr<LinkState> state);
  DirectLink(std::shared_ptr<ServerState> server, std::shared_ptr<LinkState> state);

  transport::Task<Outcome<std::shared_ptr<const Greeting>>> open() override;
  transport::Task<Outcome<mcp::Reply>> request(Request request) override;
  transport::Task<Outcome<mcp::Reply>> call_tool(Permit permit, Request request) override;
  transport::Task<Outcome<std::vector<mcp::Reply>>> list(Request request) override;
  void notify(std::string_view method, std::string_view params) override;

  // `greeting`, `tools_epoch` and `keep` are thread-safe.
  [[nodiscard]] std::shared_ptr<const Greeting> greeting() const override { return state_->greeting(); }
  [[nodiscard]] std::uint64_t tools_epoch() const override { return state_->tools_epoch(); }
  [[nodiscard]] std::shared_ptr<void> keep() override;

 private:
  using Self = std::shared_ptr<DirectLink>;
  using Answer = transport::Task<Outcome<mcp::Reply>>;

  // One try at connecting, which all requests that need it wait for.
  struct Attempt {
    explicit Attempt(transport::Duration limit) : deadline(limit) {}
    Deadline deadline;
    std::optional<std::expected<std::shared_ptr<Connection>, Symptom>> outcome;
    transport::Wakeup over;
  };

  // direct_link.cpp: the connection, and the session state that outlives it.
  static transport::Task<Outcome<std::shared_ptr<const Greeting>>> run_open(Self self);
  static transport::Task<> run_attempt(Self self, std::shared_ptr<Attempt> attempt);
  [[nodiscard]] bool connected() const { return !attempt_ && connection_ && connection_->usable(); }
  transport::Task<Outcome<std::shared_ptr<Connection>>> connect(Deadline& deadline);
  transport::Task<> restore(std::shared_ptr<Connection> connection, Deadline& deadline);
  transport::Task<> apply_log_level(Connection& connection, Deadline& deadline);
  transport::Task<std::optional<mcp::Reply>> listen_again(std::shared_ptr<Connection> connection);
  Answer set_level(const Request& request, Deadline& deadline);
  Answer change_subscription(const Request& request, Deadline& deadline);
  void close();

  // direct_link_requests.cpp
  static Answer run_request(Self self, Request request);
  static transport::Task<Outcome<std::vector<mcp::Reply>>> run_list(Self self, Request request);
  Answer converse(const Request& request, mcp::Reply asking, Deadline& deadline);
  Answer forward(const Request& request, const Round& round, Deadline& deadline);
  transport::Task<> send(Connection& connection, std::shared_ptr<Call> call, const Request& request, const Round& round,
                         Deadline& deadline);
  Answer gather_input(const Request& request, json::Value questions, Deadline& deadline);
  bool should_retry(Connection& connection, const Call& call);
  Outcome<mcp::Reply> outcome_of(Call& call);

  std::shared_ptr<ServerState> server_;
  std::shared_ptr<LinkState> state_;
  std::shared_ptr<Connection> connection_;
  std::shared_ptr<Attempt> attempt_;
  bool closed_ = false;

  std::string log_level_;
  std::string applied_log_level_;  // the level that the present legacy connection was told
  Uris subscriptions_;
  std::shared_ptr<Listening> listening_;
};

}  // namespace mcpgate::upstream
