#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "proxy/events/journal.hpp"
#include "proxy/metrics/meters.hpp"
#include "proxy/servers/catalog.hpp"
#include "proxy/servers/own_view.hpp"
#include "proxy/servers/pins.hpp"
#include "proxy/servers/survey.hpp"
#include "proxy/vaults/broker.hpp"
#include "transport/published.hpp"
#include "transport/workers.hpp"

// The configured servers, as all sessions share them. A SharedServer knows whether one is up and what it lists, a
// Listing is that list compiled, Pins hold each tool as it was accepted, and a Catalog is a listing in its pinned form.
// How messages reach a server is left to upstream/.
namespace mcpgate::servers {

// What every SharedServer uses.
struct Parts {
  transport::Loop& home;
  const config::Current& config;
  upstream::Supervisor& supervisor;
  vaults::Broker& credentials;
  metrics::Meters& meters;
  events::Journal& journal;
  transport::Workers& workers;
  // On the home loop, when hosts should list again.
  std::function<void()> lists_changed;
};

// A configured server as all sessions share it. The gateway surveys it once on its own account, which takes
// the first pins and tells readiness, and again for as long as it is failing. Each credential and project of callers
// has a SharedServer of its own, which shares only the pins, and is surveyed when it is needed.
class SharedServer : public std::enable_shared_from_this<SharedServer> {
 public:
  SharedServer(const Parts& parts, std::shared_ptr<const config::Server> definition, SharedPins& pins);
  SharedServer(const SharedServer& common, std::shared_ptr<upstream::Credential> credential, std::string_view project);

  // This one, or that of the caller's own credential or project. From any loop.
  std::shared_ptr<SharedServer> serving(const vaults::Holder& holder);

  [[nodiscard]] const config::Server& definition() const { return *definition_; }
  [[nodiscard]] upstream::Server& server() const { return *server_.load(); }
  [[nodiscard]] std::uint64_t pins_version() const { return pins_.version; }
  [[nodiscard]] metrics::Durations call_durations() const { return call_durations_; }

  // These assert the home loop.

  void start();
  void retire();
  // Starts afresh if the gateway's own credential is another one now.
  void follow_credential();

  // From any loop.
  // For someone who watches: has a server at a URL surveyed again, unless it just was, since nothing else would show
  // that an idle one has died.
  void refresh() { watched_ = definition_->type == config::Server::Type::url && !definition_->personal(); }
  [[nodiscard]] bool tried() const { return tried_; }
  // Null until a survey has succeeded.
  [[nodiscard]] std::shared_ptr<const upstream::Greeting> greeting() const { return greeting_.get(); }
  // What the server tells a host of that revision, which differs if it has both eras.
  [[nodiscard]] std::shared_ptr<const upstream::Greeting> greeting_for(mcp::Revision caller) const;
  [[nodiscard]] std::shared_ptr<const Catalog> latest_catalog() const { return latest_catalog_.get(); }
  // Why the last survey failed, or empty.
  [[nodiscard]] std::string survey_fault() const { return *survey_fault_.get(); }
  // Whether the failure only means that an account is not linked, which is no fault of the server.
  [[nodiscard]] bool wants_account(const upstream::Failure& failure) const;
  [[nodiscard]] bool awaits_account() const { return awaits_account_; }
  // Waits for the first survey, or tries again if none has succeeded. Gives the failure.
  transport::Task<std::optional<upstream::Failure>> await_survey();
  // Before a host of that revision is served. A server at a URL gets no legacy request until a legacy host has come,
  // since a client of the modern era is to send none.
  transport::Task<> await_era(mcp::Revision caller);
  // For what the server has listed on a link with this greeting, to a host that does or does not show views.
  transport::Task<upstream::Outcome<std::shared_ptr<const Catalog>>> catalog_of(
      std::vector<mcp::Reply> pages, std::shared_ptr<const upstream::Greeting> on_link, bool shows_views);
  transport::Task<std::string> pinned_instructions(std::string current);

 private:
  [[nodiscard]] Pins& pins() const { return *pins_.pins; }
  transport::Task<> watch(std::shared_ptr<SharedServer> self);
  transport::Task<> survey();
  transport::Task<std::optional<upstream::Failure>> survey_once();

  transport::Task<std::optional<upstream::Failure>> join_survey();
  transport::Task<> survey_legacy_era();
  transport::Task<std::string> digest_of(const std::vector<mcp::Reply>& pages) const;
  transport::Task<std::shared_ptr<const Listing>> compiled(const std::vector<mcp::Reply>& pages, std::string digest);
  transport::Task<upstream::Outcome<std::shared_ptr<const Catalog>>> review(Surveyed listed, std::string digest,
                                                                            bool first_survey);
  transport::Task<std::string> shown_instructions(std::string current);
  void note_missing_tools(const Catalog& listed);
  void note_failure(std::optional<upstream::Failure> failure);

  const Parts& parts_;
  std::shared_ptr<const config::Server> definition_;
  SharedPins& pins_;
  metrics::Durations call_durations_;
  const bool of_callers_ = false;
  std::atomic<upstream::Server*> server_ = nullptr;  // the last of the survey's
  std::atomic<bool> awaits_account_ = false;

  struct Account {
    std::shared_ptr<SharedServer> server;
    transport::Clock::time_point last_used;
  };
  std::mutex accounts_mutex_;
  std::map<std::pair<const upstream::Credential*, std::string>, Account> accounts_;
  transport::Clock::time_point next_sweep_;

  std::atomic<bool> watched_ = false;
  std::atomic<bool> tried_ = false;
  std::atomic<bool> met_legacy_host_ = false;  // and has been surveyed for it
  transport::Published<upstream::Greeting> greeting_;
  transport::Published<upstream::Greeting> legacy_greeting_;  // null unless the server has both eras
  transport::Published<Catalog> latest_catalog_;
  transport::Published<std::string> survey_fault_{std::make_shared<std::string>()};

  using Listings = std::deque<std::shared_ptr<const Listing>>;
  struct Survey {
    std::shared_ptr<upstream::Credential> credential;
    std::vector<std::shared_ptr<upstream::Server>> servers;  // other loops may still be using the earlier ones
    OwnView own_view;
    bool wants_legacy_era = false;
    std::string first_digest;  // of the listing that was pinned here, until the legacy era has been surveyed too
    std::optional<upstream::Failure> failure;
    transport::Clock::time_point next;
    transport::Clock::time_point last;
    std::set<std::string> short_listings;  // the digests of those that lacked a tool
    bool misses_tools = false;             // one of them came after the last survey
    bool reported_failing = false;
    bool running = false;
    bool retired = false;
    transport::Wakeup ended;
    transport::Wakeup watch_interrupted;
  };
  Survey connected_as(std::shared_ptr<upstream::Credential> credential);

  // Found by their bytes, so all accounts can share the work of compiling them.
  std::shared_ptr<transport::LoopBound<Listings>> recent_listings_;
  transport::LoopBound<Survey> survey_;
};

}  // namespace mcpgate::servers
