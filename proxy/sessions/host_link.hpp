#pragma once

#include <memory>
#include <set>
#include <string>

#include "proxy/events/shapes.hpp"
#include "proxy/servers/shared_server.hpp"
#include "proxy/sessions/host.hpp"

namespace mcpgate::sessions {

// One host's way to one server: the upstream link, the tools that the server lists on it, and the checks on what the
// server sends back. As the link's listener it gets what belongs to no request.
class HostLink final : public upstream::Peer, public std::enable_shared_from_this<HostLink> {
 public:
  static std::shared_ptr<HostLink> open(Host& host, std::shared_ptr<servers::SharedServer> shared_server,
                                        std::string local_name);
  HostLink(Host& host, std::shared_ptr<servers::SharedServer> shared_server, std::string local_name);

  [[nodiscard]] servers::SharedServer& shared_server() const { return *shared_server_; }
  // Whether it leads there, with the credential that the shared server has now.
  [[nodiscard]] bool leads_to(const servers::SharedServer& shared_server) const {
    return reached_ == &shared_server.server();
  }
  [[nodiscard]] const config::Server& server() const { return shared_server_->definition(); }
  [[nodiscard]] const std::string& local_name() const { return local_name_; }
  // Until the host does more than list, this may lead to a process that it shares with others.
  [[nodiscard]] upstream::Link& upstream() const { return lister_ && !used_ ? *lister_ : *upstream_link_; }
  void begin_use() { used_ = true; }

  // Null unless it is known to be up to date.
  [[nodiscard]] std::shared_ptr<const servers::Catalog> current_catalog() const;
  [[nodiscard]] const std::shared_ptr<const servers::Catalog>& last_catalog() const { return catalog_; }
  [[nodiscard]] mcp::Revision listed_in() const { return listed_in_; }
  [[nodiscard]] transport::Duration catalog_age() const { return transport::Clock::now() - listed_at_; }
  // Asks the server, or joins a listing that is under way.
  transport::Task<upstream::Outcome<std::shared_ptr<const servers::Catalog>>> list_tools(
      upstream::Request request = {});
  // What to list in place of that failure, if it only means that no account is linked; otherwise null.
  [[nodiscard]] std::shared_ptr<const servers::Catalog> stand_in(const upstream::Failure& failure) const;
  // The first page of that listing without its tools; absent if the server does not have the method.
  [[nodiscard]] json::Value listing_extras() const { return listing_extras_.root(); }

  // Records a `session.error` when the server begins to fail this session. Gives the words for the caller.
  std::string note_failure(const upstream::Failure& failure);
  void note_success() { failing_ = false; }

  // Under `mask_results`, what the agent sees in place of something that the server sent. Nothing if that is unchanged.
  [[nodiscard]] std::optional<std::string> masked(json::Value sent) const;
  [[nodiscard]] std::optional<std::string> masked_params(std::string_view of_notification) const;
  [[nodiscard]] mcp::Reply shown(mcp::Reply reply) const;
  [[nodiscard]] json::Document shown_questions(std::string round) const;

  [[nodiscard]] bool lets_through(std::string_view notification) const;
  // Records each question, or gives the JSON-RPC error with which the round is refused.
  transport::Task<std::expected<void, std::string>> admit_questions(json::Value questions, events::Author author);
  [[nodiscard]] Answers admit_answers(Answers answers) const;

  // Adds to the first tool result after an eviction that the server's state is gone.
  [[nodiscard]] mcp::Reply with_news_of_eviction(mcp::Reply result);

  void note_eviction() override;
  void notify(std::string_view method, std::string_view params) override;
  transport::Task<Answers> provide(std::string input_requests, transport::Cancellation& withdrawn) override;

  // What the server has listed, so that /mcp can tell whose a URI is.
  std::set<std::string, std::less<>> resource_uris;
  std::set<std::string, std::less<>> template_prefixes;

 private:
  transport::Task<upstream::Outcome<std::shared_ptr<const servers::Catalog>>> fetch_catalog(upstream::Request request);
  [[nodiscard]] bool stopped() const;
  [[nodiscard]] std::uint64_t tools_epoch() const;
  [[nodiscard]] std::string news_of_eviction() const;

  const HostParts& parts_;
  std::weak_ptr<Host> host_;
  std::shared_ptr<const auth::Identity> owner_;
  std::string session_id_;
  std::shared_ptr<servers::SharedServer> shared_server_;
  std::string local_name_;
  upstream::Server* reached_ = &shared_server_->server();
  std::shared_ptr<upstream::Link> upstream_link_;
  std::shared_ptr<upstream::Link> lister_;
  bool used_ = false;
  bool evicted_ = false;

  std::shared_ptr<const servers::Catalog> catalog_;
  json::Document listing_extras_;
  mcp::Revision listed_in_ = mcp::latest_legacy;
  bool shows_views_ = false;
  std::uint64_t listed_epoch_ = 0;
  transport::Clock::time_point listed_at_;
  std::optional<upstream::Failure> listing_failure_;
  bool listing_ = false;
  transport::Wakeup listed_;
  bool failing_ = false;
};

}  // namespace mcpgate::sessions
