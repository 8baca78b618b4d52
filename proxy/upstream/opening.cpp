#include "proxy/upstream/opening.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/upstream/http_wire.hpp"
#include "proxy/upstream/outgoing.hpp"

namespace mcpgate::upstream {
namespace {

using namespace std::chrono_literals;
using transport::Task;

// A shorter backoff is sat out; a longer one fails the request at once.
constexpr auto longest_wait_for_backoff = 500ms;
constexpr auto patience_with_probe = 2s;
constexpr auto grace_for_late_probe = 200ms;

bool lists_modern(json::Value versions) {
  return std::ranges::any_of(versions.elements(),
                             [](json::Value version) { return version.string() == mcp::name_of(modern_revision); });
}

bool is_discovery(const Call& probe) {
  return probe.reply && !probe.reply->is_error && lists_modern(probe.reply->body["supportedVersions"]);
}

bool is_version_error(const Call& call) {
  return call.reply && call.reply->is_error && call.reply->body["code"].integer() == mcp::code::unsupported_version;
}

// The server was not reached, so `initialize` would fail too.
bool is_hopeless(const Call& probe) { return probe.symptom && probe.status == 0 && !probe.may_have_run; }

std::optional<mcp::Revision> revision_in(json::Value version) {
  // The SDKs still accept the draft that became 2024-11-05.
  return version.string() == "2024-10-07" ? mcp::Revision::v2024_11_05 : mcp::parse_revision(version.string());
}

std::shared_ptr<const Greeting> greeting_from(const mcp::Reply& reply, mcp::Revision revision) {
  const json::Value result = reply.body;
  const json::Value in_meta = result["_meta"][mcp::meta::server_info];
  return std::make_shared<const Greeting>(revision, reply.document, result, result["capabilities"],
                                          in_meta ? in_meta : result["serverInfo"], result["instructions"]);
}

// Each step returns whether the connection is open, and otherwise leaves the reason in `symptom_`.
class Opening {
 public:
  Opening(std::shared_ptr<ServerState> server, std::shared_ptr<LinkState> link, Deadline& deadline)
      : server_(std::move(server)), link_(std::move(link)), deadline_(deadline) {}

  Task<std::expected<std::shared_ptr<Connection>, Symptom>> run() {
    const Dialect known = server_->dialect();
    const bool open = co_await (pinned() ? greet_as_pinned() : greet(known));
    deadline_.interrupt().clear_handler();
    if (open) {
      co_return connection_;
    }

    if (connection_) connection_->close(symptom_);
    const bool called_off = deadline_.stopped() && deadline_.symptom().cause != Cause::timeout;
    if (!no_seat_ && !called_off && !server_->roster().shutting_down()) {
      // The probe leaves some servers deaf, so after such a silence the next opening goes without it.
      if (server_->dialect() == known) server_->set_dialect(silent_after_probe_ ? Dialect::legacy : Dialect::unknown);
      server_->note_failed_start(symptom_, server_->is_stdio() || rejected_);
    }
    co_return std::unexpected(symptom_);
  }

 private:
  [[nodiscard]] const std::optional<mcp::Revision>& pinned() const { return server_->definition().revision; }

  // A legacy host gets the legacy era where the server has it, since a server may offer less in translation.
  Task<bool> greet(Dialect known) {
    if (known == Dialect::legacy || known == Dialect::old_sse) {
      if (co_await start(known) && co_await initialize()) co_return true;
      co_return rejected_&& co_await detect(known);
    }
    if (known != Dialect::both || mcp::is_modern(link_->profile().revision)) co_return co_await detect(known);
    if (co_await start(Dialect::both) && co_await initialize_or_learn_otherwise()) co_return true;
    if (deadline_.stopped() || no_seat_) co_return false;
    const bool refused = server_->is_stdio() || status_ == 200 || is_rejection(status_);
    fell_short_of_legacy_ = true;
    co_return co_await detect(refused ? Dialect::modern : Dialect::both);
  }

  Task<bool> greet_as_pinned() {
    if (!co_await start(server_->dialect() == Dialect::old_sse ? Dialect::old_sse : Dialect::legacy)) co_return false;
    if (!mcp::is_modern(*pinned())) co_return co_await fall_back(nullptr);
    const std::shared_ptr<Call> probe = connection_->begin("server/discover");
    co_await discover(probe);
    if (is_discovery(*probe)) co_return establish(greeting_from(*probe->reply, modern_revision), Dialect::modern);
    if (probe->symptom || probe->reply->is_error) give_up(*probe);
    co_return give_up(
        {"does not speak the configured revision 2026-07-28" + (symptom_.what.empty() ? "" : ": it " + symptom_.what),
         symptom_.cause});
  }

  // A server of the modern era alone may leave `initialize` unanswered. If it answers a later probe, it has.
  Task<bool> initialize_or_learn_otherwise() {
    const std::shared_ptr<Call> call = connection_->begin("initialize");
    std::vector<Task<>> tasks;
    tasks.push_back(send_initialize(call));
    if (server_->is_stdio()) tasks.push_back(probe_if_silent(*call));
    co_await transport::when_all(std::move(tasks));
    co_return co_await conclude(*call);
  }

  Task<> probe_if_silent(Call& initialize) {
    if (!initialize.settled()) co_await initialize.changed.wait_until(transport::Clock::now() + patience_with_probe);
    if (initialize.settled()) co_return;
    const std::shared_ptr<Call> probe = connection_->begin("server/discover");
    std::vector<Task<>> tasks;
    tasks.push_back(discover(probe));
    tasks.push_back(end_probe_after(initialize, *probe));
    tasks.push_back(end_initialize_after(*probe, initialize));
    co_await transport::when_all(std::move(tasks));
  }

  static Task<> end_probe_after(Call& initialize, Call& probe) {
    while (!initialize.settled()) co_await initialize.changed.wait();
    probe.fail({"ignored server/discover"});
  }

  static Task<> end_initialize_after(Call& probe, Call& initialize) {
    while (!probe.settled()) co_await probe.changed.wait();
    if (is_discovery(probe)) initialize.fail_unless_answered(patience_with_probe, {"ignored initialize"});
  }

  Task<bool> detect(Dialect known) {
    if (!co_await start(Dialect::legacy)) co_return false;
    std::shared_ptr<Call> probe = connection_->begin("server/discover");
    std::shared_ptr<Call> early_initialize;
    std::vector<Task<>> tasks;
    tasks.push_back(discover(probe));
    const bool known_modern = known == Dialect::modern || known == Dialect::both;
    if (!known_modern) tasks.push_back(initialize_if_silent(*probe, early_initialize));
    co_await transport::when_all(std::move(tasks));

    if (is_discovery(*probe) && early_initialize) {
      // The server was only slow, and the `initialize` may have put it into the legacy era.
      server_->set_dialect(Dialect::both);
      co_return co_await greet(Dialect::both);
    }
    if (is_version_error(*probe) && lists_modern(probe->reply->body["data"]["supported"]) && !early_initialize) {
      probe = connection_->begin("server/discover");
      co_await discover(probe);
    }
    if (is_discovery(*probe)) co_return co_await conclude_discovery(*probe, known);
    if (!server_->is_stdio() && is_hopeless(*probe)) co_return give_up(*probe);
    silent_after_probe_ = early_initialize && early_initialize->symptom && deadline_.stopped();

    const bool open = co_await fall_back(early_initialize);
    // A server of a later revision explains itself to the probe, and a modern one may ask only the probe for a token.
    const bool probe_says_more = is_version_error(*probe) || (probe->status == 401 && rejected_);
    co_return open || (probe_says_more && give_up(*probe));
  }

  Task<bool> conclude_discovery(const Call& probe, Dialect known) {
    const Dialect found = known == Dialect::modern ? Dialect::modern : Dialect::both;
    if (found == Dialect::modern || fell_short_of_legacy_ || mcp::is_modern(link_->profile().revision))
      co_return establish(greeting_from(*probe.reply, modern_revision), found);
    server_->set_dialect(found);
    co_return co_await greet(found);
  }

  Task<bool> fall_back(std::shared_ptr<Call> early_initialize) {
    if (early_initialize ? co_await conclude(*early_initialize) : co_await initialize()) co_return true;
    if (deadline_.stopped()) co_return false;
    // Some servers die of the probe, and some take no `initialize` after it.
    if (server_->is_stdio()) co_return !pinned() && co_await start(Dialect::legacy) && co_await initialize();
    if (!is_rejection(status_) || dialect_ == Dialect::old_sse) co_return false;

    const Symptom first_symptom = symptom_;
    if (co_await start(Dialect::old_sse) && co_await initialize()) co_return true;
    if (symptom_.cause == Cause::unavailable)
      symptom_.what = first_symptom.what + "; over the old HTTP+SSE it " + symptom_.what;
    co_return false;
  }

  Task<bool> start(Dialect dialect) {
    if (connection_) connection_->close({"is being started again"});
    connection_ = nullptr;
    if (deadline_.stopped()) co_return give_up(deadline_.symptom());
    auto connection = std::make_shared<Connection>(server_, link_);
    if (auto admitted = co_await connection->admit(deadline_); !admitted) {
      no_seat_ = true;
      co_return give_up(std::move(admitted.error()));
    }
    connection_ = std::move(connection);
    dialect_ = dialect;
    connection_->start(dialect);
    deadline_.interrupt().set_handler([this] { connection_->close(deadline_.symptom()); });
    co_return !connection_->closed() || give_up(*connection_->closed());
  }

  Task<> discover(std::shared_ptr<Call> probe) {
    const Request request{.method = probe->method};
    Deadline unlimited;
    co_await connection_->exchange(probe, modern_request_text(request, probe->id, link_->profile()),
                                   modern_headers(request), unlimited);
  }

  // Silence may be a legacy server or one that is still starting. Asking both ways and waiting for the first
  // answer tells them apart without a long timeout.
  Task<> initialize_if_silent(Call& probe, std::shared_ptr<Call>& call) {
    if (!probe.settled()) co_await probe.changed.wait_until(transport::Clock::now() + patience_with_probe);
    if (probe.settled()) co_return;
    call = connection_->begin("initialize");
    co_await send_initialize(call);
    const bool refused = call->reply && call->reply->is_error;
    const transport::Duration grace = refused ? patience_with_probe : grace_for_late_probe;
    if (!probe.settled()) co_await probe.changed.wait_until(transport::Clock::now() + grace);
    if (probe.settled()) co_return;
    probe.may_have_run = true;
    probe.fail({"ignored server/discover"});
  }

  Task<> send_initialize(std::shared_ptr<Call> call) {
    const ClientProfile& profile = link_->profile();
    const std::string params =
        json::Object()
            .string("protocolVersion", mcp::name_of(pinned().value_or(std::min(profile.revision, mcp::latest_legacy))))
            .raw("capabilities", profile.capabilities)
            .raw("clientInfo", profile.client_info)
            .take();
    Deadline unlimited;
    co_await connection_->exchange(call, mcp::request_text(std::to_string(call->id), call->method, params), {},
                                   unlimited);
  }

  Task<bool> initialize() {
    const std::shared_ptr<Call> call = connection_->begin("initialize");
    co_await send_initialize(call);
    co_return co_await conclude(*call);
  }

  Task<bool> conclude(const Call& call) {
    status_ = call.status;
    if (call.symptom || call.reply->is_error) {
      rejected_ = call.reply || is_rejection(call.status) ||
                  (dialect_ == Dialect::old_sse && call.symptom->cause == Cause::unavailable);
      co_return give_up(call);
    }
    const json::Value version = call.reply->body["protocolVersion"];
    const std::optional<mcp::Revision> known = revision_in(version);
    if (!known) co_return give_up({"speaks an unknown protocol version: " + server_->excerpt(version.raw())});
    if (dialect_ == Dialect::both && mcp::is_modern(*known)) co_return give_up({"has no legacy revision"});
    // Whatever it calls itself, a server that answers only `initialize` is of the legacy era.
    const mcp::Revision revision = std::min(*known, mcp::latest_legacy);
    connection_->wire().set_revision(revision);

    const std::shared_ptr<Call> done = connection_->begin("notifications/initialized");
    done->awaits_reply = false;
    Deadline unlimited;
    co_await connection_->exchange(done, mcp::notification_text(done->method, {}), {}, unlimited);
    // Some servers answer every notification with an error, and work all the same.
    if (done->symptom && (done->status == 0 || done->session_forgotten)) co_return give_up(*done);
    if (!connection_->closed()) co_await connection_->wire().listen();
    co_return establish(greeting_from(*call.reply, revision), dialect_);
  }

  bool establish(std::shared_ptr<const Greeting> greeting, Dialect dialect) {
    if (connection_->closed()) return give_up(*connection_->closed());
    server_->set_dialect(dialect);
    connection_->wire().set_revision(greeting->revision);
    connection_->establish(std::move(greeting));
    return true;
  }

  bool give_up(Symptom symptom) {
    symptom_ = std::move(symptom);
    return false;
  }

  bool give_up(const Call& call) {
    if (call.symptom) return give_up(*call.symptom);
    return give_up({"refused " + std::string(call.method) + ": " + server_->excerpt(call.reply->body.raw())});
  }

  std::shared_ptr<ServerState> server_;
  std::shared_ptr<LinkState> link_;
  Deadline& deadline_;
  std::shared_ptr<Connection> connection_;
  Dialect dialect_ = Dialect::unknown;
  Symptom symptom_;
  int status_ = 0;         // of the last `initialize`
  bool rejected_ = false;  // the server is there, but would not be greeted that way
  bool no_seat_ = false;
  bool fell_short_of_legacy_ = false;  // the server has answered the probe before, but not this `initialize`
  bool silent_after_probe_ = false;
};

}  // namespace

Task<std::expected<std::shared_ptr<Connection>, Symptom>> open_connection(std::shared_ptr<ServerState> server,
                                                                          std::shared_ptr<LinkState> link,
                                                                          Deadline& deadline) {
  ServerState::Delay delay = server->delay();
  if (delay.remaining > longest_wait_for_backoff) co_return std::unexpected(std::move(delay.reason));
  if (delay.remaining > 0s) co_await pause_for(delay.remaining, deadline.interrupt());
  Opening opening(std::move(server), std::move(link), deadline);
  co_return co_await opening.run();
}

}  // namespace mcpgate::upstream
