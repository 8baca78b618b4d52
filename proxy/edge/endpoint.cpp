#include "proxy/edge/endpoint.hpp"

#include <algorithm>

#include "mcp/json/footprint.hpp"
#include "mcp/json/writer.hpp"
#include "proxy/config/project.hpp"
#include "proxy/edge/legacy.hpp"
#include "proxy/edge/modern.hpp"
#include "proxy/edge/modern_headers.hpp"
#include "proxy/edge/own_verdict.hpp"
#include "proxy/edge/tether.hpp"

namespace mcpgate::edge {
namespace {

using transport::Task;
using Refusal = Arrival::Refusal;
using Share = transport::ByteBudget::Share;

constexpr std::size_t longest_session_header = 256;
constexpr std::string_view old_transport_advice =
    "The gateway does not serve the old HTTP+SSE transport. Set the host's transport to Streamable HTTP (often called "
    "\"http\"), with a URL that ends in /mcp or /mcp/SERVER. A host that lacks it can run `mcpgate stdio` as a "
    "command.";

Refusal over_budget() {
  return {503, "over_budget", mcp::code::internal_error,
          "The gateway is holding too many messages. Try again shortly."};
}

Refusal no_room_for(std::size_t bytes, const Arrival& arrival) {
  if (bytes <= arrival.parts.methods.budget.largest_share()) return over_budget();
  return {413, "too_large", mcp::code::invalid_request,
          "The message has more bytes and values than limits.buffered_bytes has room for."};
}

// A request can outlive its connection, so small ones are bounded too. Cancels and answers pass, since they free
// memory.
std::optional<Refusal> take_on(Arrival& arrival, const json::Document& body, Share& share) {
  constexpr std::size_t state_of_a_request = std::size_t{8} << 10U;
  const std::size_t requests = body.root().is_array() ? body.root().size() : body["method"] && body["id"] ? 1 : 0;
  const std::size_t footprint = json::footprint(body);
  if (requests != 0 && (arrival.parts.methods.budget.overdrawn() || !share.add_small(footprint + state_of_a_request)))
    return over_budget();
  arrival.lease.force(footprint - body.text().size() + (std::min(requests, largest_batch) * state_of_a_request));
  return {};
}

Task<std::expected<json::Document, Refusal>> read_json(Arrival& arrival, Share& share) {
  // A web page can post any other type without asking first.
  if (!arrival.headers().has_media_type("application/json")) {
    co_return std::unexpected(
        Refusal{415, "media_type", mcp::code::invalid_request, "Content-Type must be application/json."});
  }
  const config::Limits& limits = arrival.snapshot->config.limits;
  const std::size_t announced = arrival.exchange->head().announced_length(limits.message_bytes);
  if (!share.grow_to(announced)) co_return std::unexpected(no_room_for(announced, arrival));
  auto body = co_await arrival.exchange->read_body(limits.message_bytes);
  if (!body && body.error() == transport::BodyError::too_large) {
    co_return std::unexpected(
        Refusal{413, "too_large", mcp::code::invalid_request,
                "The message is larger than the limit of " + std::to_string(limits.message_bytes) + " bytes."});
  }
  if (!body && body.error() == transport::BodyError::over_budget) co_return std::unexpected(over_budget());
  if (!body)
    co_return std::unexpected(Refusal{400, "malformed", mcp::code::parse_error, "The message did not arrive whole."});

  transport::Workers& workers = arrival.parts.path().workers;
  const std::string& principal = arrival.identity->actor.principal;
  const std::size_t nodes = co_await workers.scan(body->size(), principal, [&] { return json::node_bytes(*body); });
  arrival.lease = transport::ByteBudget::Lease(arrival.parts.methods.budget);
  if (!share.grow_to(body->size() + nodes, body->size()) || !arrival.lease.resize_within_limit(nodes))
    co_return std::unexpected(no_room_for(body->size() + nodes, arrival));
  auto parsed = co_await workers.scan(body->size(), principal, [&] {
    return json::Document::parse(*std::move(body), {.max_depth = limits.json_depth});
  });
  if (parsed) co_return *std::move(parsed);
  const json::ParseError& error = parsed.error();
  const std::string message = "Invalid JSON at byte " + std::to_string(error.offset) + ": " + error.message + ".";
  if (error.cause == json::ParseError::Cause::syntax)
    co_return std::unexpected(Refusal{400, "malformed", mcp::code::parse_error, message});
  co_return std::unexpected(Refusal{400,
                                    error.cause == json::ParseError::Cause::too_deep ? "too_deep" : "duplicate_key",
                                    mcp::code::invalid_request, message});
}

std::optional<Refusal> choose_agent(Arrival& arrival) {
  arrival.agent = arrival.identity->view_of(arrival.api ? arrival.api->agent(*arrival.snapshot)
                                                        : arrival.snapshot->agent(arrival.identity->actor.agent));
  if (!arrival.agent)
    return Refusal{403, "unknown_agent", mcp::code::invalid_request, "This key's agent does not exist."};
  if (!arrival.only_server.empty() &&
      std::ranges::count(arrival.agent->servers, arrival.only_server, &config::AgentServer::name) == 0) {
    return Refusal{404, "unknown_server", mcp::code::invalid_request,
                   "This agent has no server named " + json::quote(arrival.only_server) + "."};
  }
  return {};
}

// A project is a folder of the machine that the bridge reached, so it does not follow a session to another replica.
std::optional<Refusal> find_project(Arrival& arrival) {
  const std::string_view named = arrival.headers()[config::project_header];
  if (named.empty() || arrival.exchange->head().relayed_by != 0) return {};
  auto project = config::project_in_header(named, arrival.snapshot->config);
  if (!project) return Refusal{403, "wrong_role", mcp::code::invalid_request, project.error()};
  arrival.project = *std::move(project);
  return {};
}

// What a request is, as far as that decides whose session it belongs to.
struct Reading {
  enum class Kind : std::uint8_t { in_session, initialize, stateless };
  Kind kind = Kind::in_session;
  json::Document body;                  // of a POST
  std::optional<mcp::Message> message;  // unless that is a batch
};

std::optional<Refusal> classify(const Arrival& arrival, Reading& reading) {
  const json::Document& body = reading.body;
  if (body.root() && !body.root().is_array()) {
    auto read = mcp::read_message(body, body.root());
    if (!read) return Refusal{400, "malformed", mcp::code::invalid_request, "Invalid request: " + read.error() + "."};
    reading.message = *std::move(read);
  }
  const std::optional<mcp::Message>& message = reading.message;
  const bool states_version = message && message->params["_meta"][mcp::meta::protocol_version];
  const bool is_request = message && message->type == mcp::Message::Type::request;
  if (is_request && message->method == "initialize" && !states_version) {
    reading.kind = Reading::Kind::initialize;
    return {};
  }
  const std::string_view version_header = arrival.headers()["mcp-protocol-version"];
  const std::optional<mcp::Revision> revision = mcp::parse_revision(version_header);
  if (!states_version && !revision && !version_header.empty()) return unsupported_version(version_header);
  const bool opens_modern =
      is_request && message->method == "server/discover" && arrival.headers()["mcp-session-id"].empty();
  if (!body.root() || (!states_version && !opens_modern && !is_modern(revision.value_or(mcp::latest_legacy))))
    return {};
  if (!message) return Refusal{400, "batch", mcp::code::invalid_request, "Only revision 2025-03-26 has batches."};
  reading.kind = Reading::Kind::stateless;
  return {};
}

// Empty if the request names no session that could exist.
std::string place_of(const Arrival& arrival, const Reading& reading) {
  if (!arrival.api_session_id.empty() || !reading.message || reading.kind == Reading::Kind::in_session) {
    const std::string_view id =
        arrival.api_session_id.empty() ? handle_in(arrival.headers()["mcp-session-id"]) : arrival.api_session_id;
    return std::string(sessions::looks_like_id(id) ? fleet::place_of(id) : "");
  }
  const bool opens = reading.kind == Reading::Kind::initialize;
  const json::Value params = reading.message->params;
  const std::string& principal = arrival.identity->actor.principal;
  // Its hook announces these calls in a session at that place.
  if ((opens ? params["clientInfo"] : params["_meta"][mcp::meta::client_info])["name"].string() == "claude-code")
    return fleet::place_for(principal);
  return opens ? fleet::random_place()
               : fleet::place_for(principal + std::string(arrival.headers()["mcpgate-session"]));
}

void refuse_method(const Arrival& arrival, bool has_session) {
  const transport::Headers allowed = {{"allow", has_session ? "GET, POST, DELETE" : "POST"}};
  // A host of Streamable HTTP names its revision in every GET, and takes a 405 to mean that there is no stream.
  if (arrival.exchange->head().method != "GET" || !arrival.headers()["mcp-protocol-version"].empty())
    return arrival.exchange->respond(405, {}, {}, allowed);
  // Such a host shows only the status, so the advice goes into the log too.
  const Refusal refusal{405, "old_transport", mcp::code::invalid_request, std::string(old_transport_advice)};
  arrival.exchange->respond(refusal.status, "application/json", arrival.record(refusal), allowed);
}

Task<> serve_here(Arrival& arrival, Reading& reading) {
  const json::Value id = reading.body["id"];
  if (!arrival.api_session_id.empty()) {
    auto admitted = co_await arrival.parts.api_sessions.admit(
        {arrival.identity.get(), arrival.exchange->head().remote_address, arrival.api_session_id}, *arrival.snapshot);
    if (!admitted)
      co_return arrival.refuse(
          {admitted.error().status, "unknown_session", mcp::code::invalid_request, admitted.error().message}, id);
    arrival.api = *std::move(admitted);
  }
  // The caller chooses how long its body takes, and must not keep an old policy or a revoked key by that.
  arrival.snapshot = arrival.parts.path().snapshots.get();
  if (!arrival.snapshot->authenticator.still_accepts(*arrival.identity))
    co_return arrival.refuse({401, "unauthenticated", mcp::code::invalid_request, "The credential is no longer valid."},
                             id);
  if (const auto refusal = choose_agent(arrival)) co_return arrival.refuse(*refusal, id);

  const std::string_view method = arrival.exchange->head().method;
  const bool has_session = !arrival.headers()["mcp-session-id"].empty();
  if (reading.message && reading.kind != Reading::Kind::in_session) {
    if (const auto refusal = find_project(arrival)) co_return arrival.refuse(*refusal, id);
    co_await (reading.kind == Reading::Kind::initialize ? initialize : post_stateless)(arrival,
                                                                                       *std::move(reading.message));
  } else if (method == "POST") {
    co_await post_to_session(arrival, std::move(reading.body), std::move(reading.message));
  } else if (method == "GET" && has_session) {
    co_await listen_to_session(arrival);
  } else if (method == "DELETE" && has_session) {
    co_await end_session(arrival);
  } else {
    refuse_method(arrival, has_session);
  }
}

Task<> serve_at_its_place(Arrival& arrival, Reading& reading) {
  using enum fleet::Places::Errand;
  const bool calls =
      reading.message && reading.message->method == "tools/call" && !reading.message->params["requestState"];
  if (calls && reading.message->id && co_await denied_before_forwarding(arrival, *reading.message)) co_return;
  const auto stay = co_await arrival.parts.places.reach(arrival.place, *arrival.exchange, reading.body.text(),
                                                        calls ? new_call : other);
  if (!stay)
    co_return arrival.refuse({stay.error().status, "unavailable", mcp::code::internal_error, stay.error().message},
                             reading.body["id"]);
  if (*stay) co_await serve_here(arrival, reading);
}

}  // namespace

Task<> serve_endpoint(Arrival arrival) {
  const fleet::Drain::Work work(arrival.parts.path().drain);
  if (arrival.headers()["mcpgate-session"].size() > longest_session_header) {
    co_return arrival.refuse(
        {400, "malformed", mcp::code::invalid_request, "Mcpgate-Session is longer than 256 bytes."});
  }
  if (!arrival.headers()[tether_header].empty() && co_await serve_tether(arrival)) co_return;
  Reading reading;
  Share share(arrival.parts.methods.budget, arrival.identity->actor.principal);
  if (arrival.exchange->head().method == "POST") {
    auto body = co_await read_json(arrival, share);
    if (!body) co_return arrival.refuse(body.error());
    reading.body = *std::move(body);
    if (const auto refusal = take_on(arrival, reading.body, share))
      co_return arrival.refuse(*refusal, reading.body["id"]);
  }
  if (const auto refusal = classify(arrival, reading)) co_return arrival.refuse(*refusal, reading.body["id"]);
  if (arrival.parts.among_replicas()) arrival.place = place_of(arrival, reading);
  co_await (arrival.place.empty() ? serve_here : serve_at_its_place)(arrival, reading);
}

std::string_view why_nothing_is_at(std::string_view path) {
  return path.ends_with("/sse") ? old_transport_advice : "There is nothing at this path.";
}

}  // namespace mcpgate::edge
