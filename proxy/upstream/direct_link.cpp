#include "proxy/upstream/direct_link.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "mcp/json/writer.hpp"
#include "proxy/upstream/opening.hpp"

namespace mcpgate::upstream {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr auto opening_limit = 20s;
// A failing server gets less time, so that a silent server that is mended meanwhile is back within 20 s.
constexpr auto reopening_limit = 14s;
// These programs fetch the server when they first start it, and npx leaves a broken copy if it is stopped at that.
constexpr auto installers = std::to_array<std::string_view>({"npx", "bunx", "pnpx", "uvx", "pipx", "docker", "podman"});
constexpr auto installing_limit = 180s;
constexpr std::size_t most_subscriptions = 1024;
constexpr std::size_t longest_uri = 8192;
constexpr auto log_levels =
    std::to_array<std::string_view>({"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"});

Symptom closed_symptom() { return {"was cut off, because the caller's session ended"}; }

transport::Duration time_to_open(const ServerState& server) {
  const Health::State state = server.health().state;
  const std::string program = std::filesystem::path(server.definition().command).filename();
  // Under a profile, an installation that failed or was deleted starts again from nothing.
  const bool may_install =
      state == Health::State::starting || server.definition().sandbox.mode == config::Sandbox::Mode::profile;
  if (may_install && std::ranges::count(installers, program) != 0) return installing_limit;
  return state == Health::State::failed ? reopening_limit : opening_limit;
}

// Sends a request of the gateway's own, whose answer changes nothing.
Task<> tell(Connection& connection, std::string_view method, std::string params, Deadline& deadline) {
  const std::shared_ptr<Call> call = connection.begin(method);
  co_await connection.exchange(call, mcp::request_text(std::to_string(call->id), method, params), {}, deadline);
}

}  // namespace

std::shared_ptr<DirectLink> DirectLink::create(transport::Loop& loop, std::shared_ptr<ServerState> server,
                                               std::shared_ptr<LinkState> state) {
  auto link = std::make_shared<DirectLink>(std::move(server), std::move(state));
  DirectLink* const pointer = link.get();
  // Requests hold the inner pointer, so only the users' copies decide when it closes.
  return {pointer, [link = std::move(link), home = transport::Loop::Handle(loop)](DirectLink*) mutable {
            home.post([closing = std::move(link)] { closing->close(); });
          }};
}

DirectLink::DirectLink(std::shared_ptr<ServerState> server, std::shared_ptr<LinkState> state)
    : server_(std::move(server)), state_(std::move(state)) {}

void DirectLink::close() {
  closed_ = true;
  if (connection_) connection_->close(closed_symptom());
  if (attempt_) attempt_->deadline.stop(closed_symptom());
}

std::shared_ptr<void> DirectLink::keep() {
  struct Kept {
    explicit Kept(std::shared_ptr<LinkState> kept) : state(std::move(kept)), use(*state, LinkState::Load::kept) {}
    std::shared_ptr<LinkState> state;
    LinkState::Use use;
  };
  return std::make_shared<Kept>(state_);
}

void DirectLink::notify(std::string_view method, std::string_view params) {
  // The modern era has no notifications from the client, apart from the cancellations that are sent here.
  if (connected() && !connection_->modern()) connection_->post(mcp::notification_text(method, params));
}

Task<Outcome<std::shared_ptr<const Greeting>>> DirectLink::open() { return run_open(shared_from_this()); }

Task<Outcome<std::shared_ptr<const Greeting>>> DirectLink::run_open(Self self) {
  const LinkState::Use use(*self->state_);
  Deadline unlimited;
  const auto connection = co_await self->connect(unlimited);
  if (!connection) co_return std::unexpected(connection.error());
  co_return (*connection)->greeting();
}

Task<Outcome<std::shared_ptr<Connection>>> DirectLink::connect(Deadline& deadline) {
  if (connected()) co_return connection_;
  if (closed_) deadline.stop(closed_symptom());
  std::shared_ptr<Attempt> attempt = attempt_;
  if (!attempt && !deadline.stopped()) {
    attempt = attempt_ = std::make_shared<Attempt>(time_to_open(*server_));
    transport::spawn(run_attempt(shared_from_this(), attempt));
  }
  while (!deadline.stopped() && !attempt->outcome) co_await wait_for(attempt->over, deadline.interrupt());
  if (deadline.stopped()) co_return std::unexpected(server_->failure(deadline.symptom(), false));
  if (!*attempt->outcome) co_return std::unexpected(server_->failure(attempt->outcome->error(), false));
  co_return **attempt->outcome;
}

// An attempt goes on if the request that began it gives up, since the next one will want the connection.
Task<> DirectLink::run_attempt(Self self, std::shared_ptr<Attempt> attempt) {
  const LinkState::Use use(*self->state_);
  auto opened = co_await open_connection(self->server_, self->state_, attempt->deadline);
  if (opened) {
    self->connection_ = *opened;
    co_await self->restore(*opened, attempt->deadline);
  }
  attempt->outcome = std::move(opened);
  attempt->over.notify();
  self->attempt_.reset();
}

Task<> DirectLink::restore(std::shared_ptr<Connection> connection, Deadline& deadline) {
  if (connection->modern()) {
    co_await listen_again(connection);
    co_return;
  }
  applied_log_level_.clear();
  co_await apply_log_level(*connection, deadline);
  for (const std::string& uri : Uris(subscriptions_)) {
    co_await tell(*connection, "resources/subscribe", json::Object().string("uri", uri).take(), deadline);
  }
}

Task<> DirectLink::apply_log_level(Connection& connection, Deadline& deadline) {
  if (log_level_ == applied_log_level_) co_return;
  applied_log_level_ = log_level_;
  if (!connection.greeting()->capabilities["logging"]) co_return;
  co_await tell(connection, "logging/setLevel", json::Object().string("level", log_level_).take(), deadline);
  if (deadline.stopped()) applied_log_level_.clear();
}

// The new stream opens before the old one closes, so that no event falls between them. Gives any refusal.
Task<std::optional<mcp::Reply>> DirectLink::listen_again(std::shared_ptr<Connection> connection) {
  const std::shared_ptr<Listening> fresh = Listening::start(std::move(connection), subscriptions_);
  const std::shared_ptr<Listening> previous = std::exchange(listening_, fresh);
  if (fresh) co_await fresh->answered();
  if (fresh && fresh->refusal() && listening_ == fresh) {
    listening_ = previous;
  } else if (previous) {
    previous->stop();
  }
  co_return fresh ? fresh->refusal() : std::nullopt;
}

DirectLink::Answer DirectLink::set_level(const Request& request, Deadline& deadline) {
  const std::string_view level = request.params["level"].string();
  if (std::ranges::find(log_levels, level) == log_levels.end()) {
    co_return mcp::Reply::error(mcp::code::invalid_params, R"("level" must be a log level, such as "info")");
  }
  const auto connection = co_await connect(deadline);
  if (!connection) co_return std::unexpected(connection.error());
  Outcome<mcp::Reply> reply = mcp::Reply::result("{}");
  if (!(*connection)->modern() && (*connection)->greeting()->capabilities["logging"]) {
    reply = co_await forward(request, {}, deadline);
  }
  if (reply && !reply->is_error) log_level_ = applied_log_level_ = level;
  co_return reply;
}

DirectLink::Answer DirectLink::change_subscription(const Request& request, Deadline& deadline) {
  const bool subscribing = request.method == "resources/subscribe";
  const std::string uri = uri_of(request);
  if (uri.empty() || uri.size() > longest_uri) {
    co_return mcp::Reply::error(mcp::code::invalid_params, R"("uri" must be a string of at most 8192 bytes)");
  }
  if (subscribing && subscriptions_.size() >= most_subscriptions && !subscriptions_.contains(uri)) {
    co_return mcp::Reply::error(mcp::code::invalid_params, "At most 1024 resources of a server can be subscribed to");
  }
  const bool removed = !subscribing && subscriptions_.erase(uri) != 0;
  if (!subscribing && !connected() && !attempt_) co_return mcp::Reply::result("{}");
  const auto connection = co_await connect(deadline);
  if (!connection) co_return std::unexpected(connection.error());

  if (!(*connection)->modern()) {
    Outcome<mcp::Reply> reply = co_await forward(request, {}, deadline);
    if (subscribing && reply && !reply->is_error) subscriptions_.insert(uri);
    co_return reply;
  }
  if (subscribing ? subscriptions_.insert(uri).second : removed) {
    if (std::optional<mcp::Reply> refusal = co_await listen_again(*connection)) {
      subscriptions_.erase(uri);
      co_return *std::move(refusal);
    }
  }
  co_return mcp::Reply::result("{}");
}

}  // namespace mcpgate::upstream
