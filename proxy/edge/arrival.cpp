#include "proxy/edge/arrival.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/events/stored_payload.hpp"

namespace mcpgate::edge {

sessions::SessionRegistry::Opening Arrival::opening(json::Value client_info) const {
  return {identity, exchange->head().remote_address, headers()["mcpgate-session"], client_info, api, place, project};
}

methods::Inbound Arrival::inbound(std::shared_ptr<sessions::Host> host, mcp::Message message) const {
  const json::Value meta = message.params["_meta"];
  auto trace = transport::TraceContext::of(meta["traceparent"].string(), meta["tracestate"].string());
  return {.parts = &parts.methods,
          .snapshot = snapshot,
          .identity = identity,
          .agent = agent,
          .host = std::move(host),
          .address = std::string(exchange->head().remote_address),
          .relayed_by = exchange->head().relayed_by,
          .only_server = only_server,
          .trace = trace ? std::move(trace) : transport::TraceContext::of(headers()),
          .message = std::move(message)};
}

transport::Task<std::expected<methods::Introduction, std::string>> Arrival::introduce(mcp::Revision caller) const {
  const std::vector<std::string> vault_ids = sessions::vault_ids_of(api.get());
  const vaults::Holder holder{*identity, vault_ids, project};
  if (only_server.empty()) co_return co_await methods::introduce_all(*snapshot, agent->servers, caller, holder);
  co_return co_await methods::introduce_server(
      *snapshot, *std::ranges::find(agent->servers, only_server, &config::AgentServer::name), caller, holder);
}

Arrival::Refusal Arrival::unknown_notification(const mcp::Message& message) {
  return {400, "unknown_method", mcp::code::invalid_request,
          json::quote(message.method) + " is no known notification. A request needs an id."};
}

std::string Arrival::record(const Refusal& refusal, json::Value id) const {
  const std::string message = events::stored_text(*snapshot->secrets, refusal.message);
  parts.path().refusals.record(
      {identity.get(), exchange->head().remote_address, session ? std::string_view(session->id) : ""}, refusal.reason,
      message);
  return mcp::response_text(id.is_string() || id.is_number() ? id.raw() : "",
                            mcp::Reply::error(refusal.code, message, refusal.data));
}

void Arrival::refuse(const Refusal& refusal, json::Value id) const {
  exchange->respond(refusal.status, "application/json", record(refusal, id));
}

void Arrival::refuse_as_full(json::Value id) const {
  refuse({503, "too_many_sessions", mcp::code::internal_error,
          "The gateway is at its limit of sessions, and all are busy. Try again later."},
         id);
}

void Arrival::refuse_as_unavailable(std::string_view cause, json::Value id) const {
  spdlog::warn("cannot take over a session: {}", cause);
  refuse({503, "unavailable", mcp::code::internal_error,
          "The gateway cannot take over the session now, so the request was not carried out."},
         id);
}

}  // namespace mcpgate::edge
