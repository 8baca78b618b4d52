#include "proxy/edge/modern.hpp"

#include <algorithm>
#include <array>

#include "mcp/json/writer.hpp"
#include "mcp/translate.hpp"
#include "proxy/edge/modern_headers.hpp"
#include "proxy/edge/modern_request.hpp"
#include "proxy/servers/capabilities.hpp"

namespace mcpgate::edge {
namespace {

using transport::Task;

constexpr auto removed_methods =
    std::to_array<std::string_view>({"initialize", "ping", "logging/setLevel", "resources/subscribe",
                                     "resources/unsubscribe", "tasks/result", "tasks/list"});

Task<> discover(const Arrival& arrival, const mcp::Message& request) {
  const auto introduction = co_await arrival.introduce(mcp::Revision::v2026_07_28);
  mcp::Reply reply = mcp::Reply::error(mcp::code::internal_error, introduction ? "" : introduction.error());
  if (introduction) {
    const json::Value own = introduction->greeting && is_modern(introduction->greeting->revision)
                                ? introduction->greeting->result
                                : json::Value();
    reply = mcp::Reply::result(json::splice(own, {{"supportedVersions", modern_versions},
                                                  {"capabilities", introduction->capabilities},
                                                  {"instructions", introduction->instructions}}));
    reply = mcp::translate(
        reply, {.method = request.method, .to = mcp::Revision::v2026_07_28, .server_info = introduction->server_info});
  }
  arrival.exchange->respond(200, "application/json", mcp::response_text(request.id.raw(), reply));
}

std::optional<Arrival::Refusal> method_fault(const mcp::Message& request) {
  if (std::ranges::count(removed_methods, request.method) != 0) {
    return Arrival::Refusal{404, "unknown_method", mcp::code::method_not_found,
                            "Method not found: " + std::string(request.method)};
  }
  if (request.method.starts_with("tasks/") &&
      !request.params["_meta"][mcp::meta::client_capabilities]["extensions"][servers::tasks_extension]) {
    const std::string required =
        json::Object().raw("extensions", json::Object().raw(servers::tasks_extension, "{}").take()).take();
    return Arrival::Refusal{400, "missing_capability", mcp::code::missing_capability,
                            "This method needs the tasks extension.",
                            json::Object().raw("requiredCapabilities", required).take()};
  }
  return {};
}

// The gateway hands out all request states, so a server's own never comes from a caller.
void continue_round(const Arrival& arrival, const methods::Inbound& retry) {
  for (const auto& [key, any] : arrival.session->live->hosts) {
    const auto* host = dynamic_cast<const ModernHost*>(any.get());
    if (host == nullptr) continue;
    const auto parked = host->parked.find(retry.message.params["requestState"].string());
    if (parked == host->parked.end() || !parked->second->repeats(retry)) continue;
    std::shared_ptr(parked->second)->resume(retry.message, arrival.exchange);
    return;
  }
  arrival.refuse({200, "invalid_request_state", mcp::code::invalid_params,
                  "This requestState is unknown, used or expired, or the request differs from its first round."},
                 retry.message.id);
}

// On the session's loop. False if the session was closed before the request got there.
Task<bool> serve_in_session(Arrival& arrival, mcp::Message& message) {
  if (arrival.session->live->closed) co_return false;
  // Then this session is a new one, which knows nothing of the caller's.
  if (!arrival.place.empty() && !arrival.parts.places.owns(arrival.place)) {
    arrival.refuse_as_unavailable("another replica took it meanwhile", message.id);
    co_return true;
  }
  arrival.exchange->prefer_loop(arrival.session->loop);

  const json::Value meta = message.params["_meta"];
  const std::shared_ptr<ModernHost> host = ModernHost::of(arrival, meta);
  methods::Inbound inbound = arrival.inbound(host, std::move(message));
  inbound.capabilities = meta[mcp::meta::client_capabilities];
  inbound.log_level = meta[mcp::meta::log_level].string();
  if (inbound.message.method == "subscriptions/listen") {
    arrival.parts.credential_watch.add_stream(arrival.identity, arrival.exchange);
    co_await host->listen(arrival, std::move(inbound));
  } else if (const json::Value state = inbound.message.params["requestState"]; state && !state.is_null()) {
    continue_round(arrival, inbound);
  } else {
    const auto request = std::make_shared<ModernRequest>(std::move(inbound), *host, arrival.exchange);
    co_await request->run();
  }
  co_return true;
}

}  // namespace

Task<> post_stateless(Arrival& arrival, mcp::Message message) {
  if (message.type != mcp::Message::Type::request) {
    if (message.method == farewell_method) arrival.parts.sessions.close_stateless(arrival.opening({}));
    if (message.method.starts_with("notifications/")) {
      arrival.exchange->respond(202, {}, {});
    } else {
      arrival.refuse(Arrival::unknown_notification(message));
    }
    co_return;
  }
  std::optional<Arrival::Refusal> fault = modern_fault(arrival.headers(), message);
  if (!fault) fault = method_fault(message);
  if (fault) {
    arrival.refuse(*fault, message.id);
    co_return;
  }
  if (message.method == "server/discover") co_return co_await discover(arrival, message);

  const json::Value meta = message.params["_meta"];
  if (!arrival.place.empty()) {
    if (const auto revived = co_await arrival.parts.sessions.revive(arrival.opening({})); !revived)
      co_return arrival.refuse_as_unavailable(revived.error(), message.id);
  }
  do {
    arrival.session = arrival.parts.sessions.find_or_open(arrival.opening(meta[mcp::meta::client_info]));
    if (!arrival.session) {
      arrival.refuse_as_full(message.id);
      co_return;
    }
  } while (!co_await transport::on_loop(arrival.session->loop, serve_in_session(arrival, message)));
}

}  // namespace mcpgate::edge
