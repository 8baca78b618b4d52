#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "mcp/json/writer.hpp"
#include "mcp/message.hpp"
#include "proxy/cli/host_lines.hpp"
#include "proxy/cli/legacy_bridge.hpp"
#include "proxy/cli/modern_bridge.hpp"
#include "proxy/cli/text.hpp"

namespace mcpgate::cli {
namespace {

// Each has a connection. Further requests wait their turn.
constexpr std::size_t most_in_flight = 256;

// The one message, or those of a batch.
std::vector<json::Value> messages_in(json::Value root) {
  if (!root.is_array()) return {root};
  return {root.elements().begin(), root.elements().end()};
}

// One line from the host, from when it is read until its reply has ended.
struct Outgoing {
  explicit Outgoing(HostInput::Line read)
      : line(std::move(read)), document(json::Document::parse(line.text, lenient_json).value_or(json::Document())) {
    for (const json::Value message : messages_in(document.root())) {
      if (message["method"] && message["id"]) unanswered.push_back(message["id"]);
    }
  }

  [[nodiscard]] std::string_view method() const { return document["method"].string(); }
  // Nothing may overtake the handshake.
  [[nodiscard]] bool opens_session() const {
    return method() == "initialize" || method() == "notifications/initialized";
  }
  // Crosses the request off, and says whether it was this line's.
  bool settle(json::Value id) {
    const auto found = std::ranges::find(unanswered, json::canonical(id), json::canonical);
    if (found == unanswered.end()) return false;
    unanswered.erase(found);
    return true;
  }

  HostInput::Line line;
  json::Document document;
  std::vector<json::Value> unanswered;
  bool withdrawn = false;  // the host wants no reply any more
  transport::Cancellation cancellation;
};

class Bridge {
 public:
  Bridge(const ClientOptions& gateway, const std::string& server, const std::filesystem::path& project)
      : endpoint_(gateway, server, project),
        legacy_(endpoint_, [this](const json::Document& message) { write(std::string(message.text())); }),
        modern_(endpoint_) {}

  transport::Task<> run() {
    while (!input_ended_ || !queued_.empty() || !in_flight_.empty()) {
      if (input_ended_) close_endless_streams();
      co_await changed_.wait();
    }
    abandoned_ = true;
    endpoint_.begin_closing();
    co_await modern_.close();
    co_await legacy_.close();
    co_await endpoint_.close();
  }

  void take(HostInput::Line line) {
    if (abandoned_) return;
    if (line.oversized) {
      return write(mcp::response_text(
          "null", mcp::Reply::error(mcp::code::invalid_request, "mcpgate stdio: the line is too long")));
    }
    const Outgoing& outgoing = queued_.emplace_back(std::move(line));
    const bool cancels = outgoing.method() == "notifications/cancelled";
    if (cancels && !cancel(outgoing.document["params"]["requestId"])) {
      queued_.pop_back();
    } else if (cancels || outgoing.document["result"] || outgoing.document["error"]) {
      start(std::prev(queued_.end()));  // the requests that are ahead of it may be waiting for it
    }
    start_queued();
  }

  void end_input() {
    input_ended_ = true;
    changed_.notify();
  }

  // Nobody is left to take replies.
  void abandon() {
    abandoned_ = true;
    queued_.clear();
    for (Outgoing& outgoing : in_flight_) outgoing.withdrawn = true;
    close_withdrawn_streams();
    end_input();
  }

 private:
  using Place = std::list<Outgoing>::iterator;

  void write(std::string message) {
    if (!abandoned_ && !write_host_line(std::move(message))) abandon();
  }

  // From the loop, since a cancelled exchange may end, and leave the list, at once.
  void close_withdrawn_streams() {
    transport::Loop::current().post([this] {
      const auto is_due = [](const Outgoing& outgoing) {
        return outgoing.withdrawn && !outgoing.cancellation.requested();
      };
      for (auto due = std::ranges::find_if(in_flight_, is_due); due != in_flight_.end();
           due = std::ranges::find_if(in_flight_, is_due)) {
        due->cancellation.request();
      }
    });
  }

  void close_endless_streams() {
    for (Outgoing& outgoing : in_flight_) {
      if (outgoing.method() != "subscriptions/listen") continue;
      outgoing.withdrawn = true;
      close_withdrawn_streams();
    }
  }

  // Whether the gateway must be told. In the stateless era, closing the stream tells it.
  bool cancel(json::Value id) {
    const auto is_it = [wanted = json::canonical(id)](const Outgoing& other) {
      return other.unanswered.size() == 1 && json::canonical(other.unanswered.front()) == wanted;
    };
    if (queued_.remove_if(is_it) > 0) return false;
    const auto running = std::ranges::find_if(in_flight_, is_it);
    if (running == in_flight_.end()) return !last_was_modern_;
    running->withdrawn = true;
    if (!is_modern(running->document.root())) return true;
    close_withdrawn_streams();
    return false;
  }

  void start_queued() {
    while (!queued_.empty() && !opening_ && in_flight_.size() < most_in_flight) start(queued_.begin());
  }

  void start(Place place) {
    in_flight_.splice(in_flight_.end(), queued_, place);
    opening_ = opening_ || place->opens_session();
    transport::Loop::current().post([this, place] { transport::spawn(relay(place)); });
  }

  transport::Task<> relay(Place place) {
    Outgoing& outgoing = *place;
    const json::Value root = outgoing.document.root();
    const McpEndpoint::Sink sink = [&](const json::Document& reply) { pass_on(reply, outgoing); };
    if (!outgoing.unanswered.empty()) last_was_modern_ = is_modern(root);
    const McpEndpoint::Outcome outcome =
        co_await (is_modern(root) ? modern_.send(outgoing.line.text, root, outgoing.cancellation, sink)
                                  : legacy_.send(outgoing.line.text, root, outgoing.cancellation, sink));
    if (!outgoing.withdrawn) answer_the_rest(outgoing, outcome);
    // The gateway owes a cancelled request no reply, so its stream might never end.
    if (outgoing.method() == "notifications/cancelled") close_withdrawn_streams();

    if (outgoing.opens_session()) opening_ = false;
    in_flight_.erase(place);
    start_queued();
    changed_.notify();
  }

  void pass_on(const json::Document& reply, Outgoing& outgoing) {
    for (const json::Value message : messages_in(reply.root())) {
      if (!message["method"]) outgoing.settle(message["id"]);
    }
    write(std::string(reply.text()));
  }

  void answer_the_rest(Outgoing& outgoing, const McpEndpoint::Outcome& outcome) {
    if (!outcome.failure.empty()) fmt::print(stderr, "mcpgate stdio: {}\n", printable(outcome.failure));
    const json::Value error = outcome.refusal["error"];
    const bool is_rpc_error = error["code"].integer() && outcome.status != 401;
    if (is_rpc_error && outgoing.settle(outcome.refusal["id"])) write(std::string(outcome.refusal.text()));

    const std::string cause =
        outcome.failure.empty() ? "the gateway's reply ended early, so the outcome is unknown" : outcome.failure;
    const mcp::Reply reply = is_rpc_error ? mcp::Reply::error_object(std::string(error.raw()))
                                          : mcp::Reply::error(mcp::code::internal_error, "mcpgate stdio: " + cause);
    const json::Value root = outgoing.document.root();
    json::Array batch;
    for (const json::Value id : outgoing.unanswered) batch.raw(mcp::response_text(id.raw(), reply));
    if (!outgoing.unanswered.empty()) {
      write(root.is_array() ? batch.take() : mcp::response_text(root["id"].raw(), reply));
    } else if (!outcome.failure.empty() && !root["method"] && !root["result"] && !root["error"] &&
               (!root.is_array() || root.size() == 0)) {
      write(mcp::response_text(root["id"] ? root["id"].raw() : "null", reply));  // not a message at all
    }
  }

  McpEndpoint endpoint_;
  LegacyBridge legacy_;
  ModernBridge modern_;
  std::list<Outgoing> queued_;
  std::list<Outgoing> in_flight_;
  transport::Wakeup changed_;
  bool opening_ = false;
  bool last_was_modern_ = false;
  bool input_ended_ = false;
  bool abandoned_ = false;
};

class Stdio final : public Command {
  Options options() override {
    return Options{{"--server", "One server, with its names unchanged (default: all of them)", &server_},
                   {"--project", "The folder that ${project} stands for (default: the current one)", &project_}} +
           gateway_.options();
  }

  Exit run() override {
    // Bad usage ends the command here. A gateway that is not up yet does not.
    if (const auto access = gateway_.resolve(config::Role::agent); !access) {
      fmt::print(stderr, "mcpgate stdio: {}\n", printable_lines(access.error()));
    }
    std::signal(SIGPIPE, SIG_IGN);
    transport::Loop loop;
    std::error_code no_project;
    Bridge bridge(gateway_, server_, std::filesystem::canonical(project_, no_project));
    const auto signals = transport::watch_signals(loop, {SIGINT, SIGTERM, SIGHUP}, [&](int) { bridge.abandon(); });
    const HostInput input(
        loop, [&](HostInput::Line line) { bridge.take(std::move(line)); }, [&] { bridge.end_input(); });
    loop.run(bridge.run());
    return Exit::done;
  }

  std::string server_;
  std::string project_ = ".";
  ClientOptions gateway_;
};

}  // namespace

std::unique_ptr<Command> stdio_command() { return std::make_unique<Stdio>(); }

}  // namespace mcpgate::cli
