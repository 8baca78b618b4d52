#include "proxy/service/front_door.hpp"

#include <algorithm>

#include "proxy/api/sign_in_routes.hpp"
#include "proxy/auth/origin_check.hpp"
#include "proxy/auth/resource_metadata.hpp"
#include "proxy/console/serve.hpp"
#include "proxy/edge/browser_access.hpp"
#include "proxy/edge/endpoint.hpp"
#include "proxy/edge/mcp_path.hpp"
#include "proxy/service/dispatch.hpp"
#include "proxy/service/runtime.hpp"
#include "proxy/service/scrape.hpp"
#include "proxy/service/shutting_out.hpp"

namespace mcpgate::service {
namespace {

bool answer_probe(Runtime& runtime, transport::Exchange& exchange) {
  const std::string_view path = exchange.head().path;
  if (path != "/healthz" && path != "/readyz") return false;
  const std::optional<std::string> cause = path == "/readyz" ? runtime.unready() : std::nullopt;
  exchange.respond(cause ? 503 : 200, "text/plain", cause.value_or("ok") + '\n');
  return true;
}

transport::Task<> serve_metrics(Runtime& runtime, transport::Exchange& exchange) {
  std::string text = co_await scrape(runtime);
  exchange.respond(200, metrics_content_type, std::move(text));
}

bool answer_resource_metadata(const config::Config& config, transport::Exchange& exchange) {
  const transport::RequestHead& head = exchange.head();
  if (!config.auth.oidc || !head.path.starts_with(auth::metadata_path) || head.method != "GET") return false;
  const std::string_view endpoint =
      head.path == auth::metadata_path ? "/mcp" : head.path.substr(auth::metadata_path.size());
  // Any server's name is answered, so that nobody learns which exist without signing in.
  if (!edge::read_mcp_path(endpoint)) return false;
  api::send(exchange,
            api::Answer::ok(auth::resource_metadata(*config.auth.oidc, auth::base_url(config, head).append(endpoint))));
  return true;
}

// False if the path is one that needs a credential.
transport::Task<bool> answer_without_credentials(Runtime& runtime, const sessions::Snapshot& snapshot,
                                                 transport::Exchange& exchange) {
  const std::string_view path = exchange.head().path;
  if (answer_probe(runtime, exchange) || console::serve(exchange) ||
      answer_resource_metadata(snapshot.config, exchange))
    co_return true;
  if (path == "/metrics") {
    if (!metrics_open_to_all(snapshot.config)) co_return false;
    co_await serve_metrics(runtime, exchange);
  } else if (path == api::sign_in_path) {
    api::send(exchange, co_await runtime.sign_in.answer(snapshot, exchange));
  } else if (!path.starts_with("/v1/")) {
    api::send(exchange, api::Answer::error(404, std::string(edge::why_nothing_is_at(path))));
  } else {
    co_return false;
  }
  co_return true;
}

// A token is for the endpoints that its audience names, and a person's is for none.
bool is_addressed_to(const auth::Identity& identity, std::string_view path) {
  return !identity.may({auth::Role::person}) &&
         (identity.only_paths.empty() || std::ranges::count(identity.only_paths, path) != 0);
}

}  // namespace

void record_refused_head(Runtime& runtime, int status, std::string_view remote_address) {
  const bool too_large = status == 431;
  runtime.refusals.record({nullptr, remote_address}, too_large ? "too_large" : "malformed",
                          too_large ? "The request's head is larger than 64 KiB." : "The request is not valid HTTP.");
}

transport::Task<> serve_http(Runtime& runtime, std::shared_ptr<transport::Exchange> exchange) {
  const transport::RequestHead& head = exchange->head();
  std::shared_ptr<const sessions::Snapshot> snapshot = runtime.snapshots.get();
  std::shared_ptr<const auth::Identity> identity;
  std::optional<edge::McpPath> mcp_path = edge::read_mcp_path(head.path);
  const auto refuse = [&](int status, std::string_view reason, std::string_view message,
                          transport::Headers headers = {}) {
    runtime.refusals.record({identity.get(), head.remote_address}, reason, message);
    api::send(*exchange, api::Answer::error(status, std::string(message)), std::move(headers));
  };
  const auto reject = [&](const auth::Rejection& rejection) {
    refuse(rejection.status, rejection.code, rejection.message,
           {{"www-authenticate", auth::challenge(snapshot->config, head, mcp_path.has_value(), rejection)}});
  };

  // The replica that was reached first has checked these against its own address.
  if (const auto fault = head.relayed_by == 0 ? auth::origin_fault(snapshot->config, head.headers) : std::nullopt)
    co_return refuse(403, "origin", *fault);
  // The replica that was reached first also answers for CORS.
  const bool is_for_hosts = mcp_path || head.path.starts_with(auth::metadata_path);
  if (is_for_hosts && head.relayed_by == 0 && edge::admit_browser(*exchange)) co_return;
  if (!mcp_path && co_await answer_without_credentials(runtime, *snapshot, *exchange)) co_return;

  identity = snapshot->authenticator.authenticate(head.headers);
  if (!identity) {
    auto verified = co_await snapshot->authenticator.verify(head.headers);
    if (!verified) co_return reject(verified.error());
    identity = *std::move(verified);
  }

  if (mcp_path || head.path == "/metrics") {
    if (const auto stopped = shut_out(runtime, *identity, head.method, mcp_path ? "" : head.path))
      co_return refuse(403, policy::reason::stopped, *stopped);
  }
  if (mcp_path) {
    if (!is_addressed_to(*identity, head.path))
      co_return reject({"invalid_token", "The token's audience is not this endpoint."});
    if (!identity->may({auth::Role::agent}))
      co_return refuse(403, "wrong_role", "MCP endpoints take only keys with the agent role.");
    runtime.credentials.note_caller(identity);
    co_await edge::serve_endpoint({runtime.edge, std::move(snapshot), std::move(identity), exchange,
                                   std::move(mcp_path->server), std::move(mcp_path->api_session_id)});
  } else if (head.path == "/metrics") {
    if (!identity->may({auth::Role::auditor})) co_return refuse(403, "wrong_role", "Metrics need the auditor role.");
    co_await serve_metrics(runtime, *exchange);
  } else {
    co_await dispatch(
        runtime, {runtime.store, runtime.journal, runtime.refusals, runtime.workers, runtime.drain, runtime.snapshots,
                  runtime.stops_in_force, std::move(snapshot), exchange, std::move(identity)});
  }
}

transport::Task<> serve_replica(Runtime& runtime, std::shared_ptr<transport::Exchange> exchange) {
  if (co_await runtime.peers.receive(*exchange)) co_await serve_http(runtime, std::move(exchange));
}

}  // namespace mcpgate::service
