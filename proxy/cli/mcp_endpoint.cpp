#include "proxy/cli/mcp_endpoint.hpp"

#include <fmt/format.h>

#include "proxy/cli/gateway_client.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/project.hpp"
#include "proxy/edge/tether.hpp"
#include "transport/crypto.hpp"
#include "transport/sse.hpp"
#include "transport/url.hpp"

namespace mcpgate::cli {
namespace {

constexpr std::size_t mcp_reply_limit = std::size_t{1} << 30U;

void pass_on(std::string text, const McpEndpoint::Sink& sink) {
  if (const auto message = json::Document::parse(std::move(text), lenient_json)) sink(*message);
}

std::string broken(const transport::HttpError& error) {
  return fmt::format("the connection to the gateway broke ({}), so the outcome is unknown", error.message);
}

transport::Task<> read_events(transport::Response& response, const McpEndpoint::Sink& sink,
                              McpEndpoint::Outcome& outcome) {
  transport::SseParser parser(mcp_reply_limit);
  while (true) {
    const auto piece = co_await response.read_some();
    if (!piece) outcome.failure = broken(piece.error());
    if (!piece || piece->empty()) break;
    for (transport::SseEvent& event : parser.feed(*piece)) pass_on(std::move(event.data), sink);
  }
  outcome.last_event_id = parser.last_event_id();
}

}  // namespace

McpEndpoint::McpEndpoint(ClientOptions options, const std::string& server, std::filesystem::path project)
    : options_(std::move(options)),
      path_(server.empty() ? "/mcp" : "/mcp/" + transport::percent_encode(server)),
      project_(std::move(project)),
      bridge_id_(transport::random_alphanumeric(24)) {}

// Looks the gateway up each time, since the key must not go to whoever takes its port after it.
std::expected<GatewayAccess, std::string> McpEndpoint::connect(bool may_start) {
  options_.may_start = may_start;
  auto access = options_.resolve(config::Role::agent);
  if (!access) return access;
  // Another gateway of this user has another policy, and is no substitute.
  if (!access->data_folder.empty()) options_.data = access->data_folder;
  if (access->origin == origin_) return access;
  auto http = transport::HttpClient::create(access->origin, {.ca_file = access->ca_file});
  if (!http) return std::unexpected(http.error());
  http_ = *std::move(http);
  origin_ = access->origin;
  return access;
}

transport::Task<McpEndpoint::Outcome> McpEndpoint::send(transport::ClientRequest request,
                                                        transport::Cancellation& cancellation, Sink sink) {
  // Only what the host sends is worth a start, or a gateway that was ended would be back within a second.
  const auto access = connect(request.method == "POST" && !closing_);
  if (!access) co_return Outcome{.failure = access.error()};
  const std::string target = access->prefix + path_;
  request.target = target;
  add_common_headers(request, *access);
  request.headers.push_back({"Accept", "application/json, text/event-stream"});
  request.headers.push_back({"Mcpgate-Session", bridge_id_});
  if (!access->secret.empty() && !project_.empty())
    request.headers.push_back(
        {std::string(config::project_header), config::project_header_value(access->secret, project_)});

  // Only on this machine does a connection's end mean that the bridge is gone.
  if (!tether_ && request.method == "POST" && config::loopback_address(access->origin))
    request.headers.push_back({std::string(edge::tether_header), "1"});

  const std::shared_ptr<transport::HttpClient> http = http_;
  const auto sent = co_await http->send(std::move(request), cancellation);
  if (!sent && sent.error().may_have_arrived) co_return Outcome{.failure = broken(sent.error())};
  if (!sent) {
    co_return Outcome{.failure = fmt::format("cannot reach the gateway at {} ({}); nothing was sent", access->origin,
                                             sent.error().message)};
  }

  transport::Response& response = **sent;
  Outcome outcome{.status = response.status(), .session_id = std::string(response.headers()["Mcp-Session-Id"])};
  const bool accepted = outcome.status / 100 == 2;
  if (accepted && !tether_ && !closing_ && !response.headers()[edge::tether_header].empty()) {
    tether_.emplace();
    transport::spawn(hold_tether());
  }
  if (accepted && response.headers().has_media_type(transport::sse_media_type)) {
    co_await read_events(response, sink, outcome);
    co_return outcome;
  }
  auto body = co_await response.read_all(mcp_reply_limit);
  if (!accepted) {
    outcome.refusal = json::Document::parse(body.value_or(""), lenient_json).value_or(json::Document());
    outcome.failure = describe_refusal(outcome.status, outcome.refusal.root(), *access);
  } else if (body) {
    pass_on(*std::move(body), sink);
  } else {
    outcome.failure = broken(body.error());
  }
  co_return outcome;
}

transport::Task<> McpEndpoint::hold_tether() {
  co_await send({.method = "GET", .headers = {{std::string(edge::tether_header), "1"}}}, *tether_,
                [](const json::Document&) {});
  // In a later turn, since a cancellation may be what has brought this one here.
  co_await transport::sleep_for({});
  tether_.reset();
  tether_ended_.notify();
}

transport::Task<> McpEndpoint::close() {
  if (tether_) tether_->request();
  while (tether_) co_await tether_ended_.wait();
}

}  // namespace mcpgate::cli
