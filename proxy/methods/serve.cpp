#include "proxy/methods/serve.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

#include "mcp/json/writer.hpp"
#include "proxy/methods/app_views.hpp"
#include "proxy/methods/listings.hpp"
#include "proxy/methods/relay.hpp"
#include "proxy/methods/tasks.hpp"
#include "proxy/methods/tool_call.hpp"
#include "proxy/servers/capabilities.hpp"
#include "proxy/servers/names.hpp"
#include "proxy/sessions/session_registry.hpp"

namespace mcpgate::methods {
namespace {

using transport::Task;

// How sure it is that the URI is this server's: listed, under a template, or of a scheme that it uses.
std::size_t claim_on(const sessions::HostLink& link, std::string_view uri) {
  if (link.resource_uris.contains(uri)) return SIZE_MAX;
  const std::string_view scheme = uri.substr(0, uri.find(':') + 1);
  std::size_t claim = 0;
  for (const std::string& prefix : link.template_prefixes) {
    if (uri.starts_with(prefix)) claim = std::max(claim, prefix.size() + 2);
  }
  for (const auto* known : {&link.resource_uris, &link.template_prefixes}) {
    const auto next = known->lower_bound(scheme);
    if (!scheme.empty() && next != known->end() && next->starts_with(scheme)) claim = std::max<std::size_t>(claim, 1);
  }
  return claim;
}

Task<const config::AgentServer*> owner_of_uri(HostRequest& request, std::string_view uri) {
  std::vector<const config::AgentServer*> candidates;
  for (const config::AgentServer& server : request.servers()) {
    const auto greeting = request.host->shared_server(*request.snapshot, server)->greeting();
    if (may_use(request, server) && (!greeting || greeting->capabilities["resources"])) candidates.push_back(&server);
  }
  if (candidates.size() <= 1) co_return candidates.empty() ? nullptr : candidates.front();
  const auto claim = [&](const config::AgentServer* server) {
    return claim_on(*request.host->link(*request.snapshot, *server), uri);
  };
  if (claim(*std::ranges::max_element(candidates, {}, claim)) <= 1) co_await learn_resources(request);
  const config::AgentServer* best = *std::ranges::max_element(candidates, {}, claim);
  co_return claim(best) == 0 ? nullptr : best;
}

Task<mcp::Reply> relay_by_uri(HostRequest& request, std::string_view uri) {
  const config::AgentServer* server =
      request.combined() ? co_await owner_of_uri(request, uri) : &request.servers().front();
  if (server == nullptr)
    co_return mcp::Reply::error(mcp::code::legacy_resource_not_found, "Resource not found",
                                json::Object().string("uri", uri).take());
  co_return co_await relay(request, *server);
}

// `holder` is the object with the prompt's name: the params themselves, or their member `key`.
Task<mcp::Reply> relay_by_prompt(HostRequest& request, json::Value holder, std::string_view key) {
  if (!request.combined()) co_return co_await relay(request, request.servers().front());
  // A read that is held follows reloads, and the readings point into this agent.
  const std::shared_ptr<const config::Agent> agent = request.agent;
  const std::vector<servers::NameReading> readings =
      servers::read_combined_name(request.servers(), holder["name"].string());
  mcp::Reply reply = mcp::Reply::error(mcp::code::invalid_params, "Unknown prompt.");
  for (const servers::NameReading& reading : readings) {
    const std::string name = json::quote(reading.own_name);
    reply =
        co_await relay(request, *reading.server, key, key == "name" ? name : json::splice(holder, {{"name", name}}));
    if (!reply.is_error || reply.body["data"]["mcpgate/pending"]) break;
  }
  co_return reply;
}

Task<mcp::Reply> use_resource(HostRequest& request) {
  const std::string_view uri = request.params()["uri"].string();
  if (request.combined()) {
    if (std::optional<mcp::Reply> view = co_await read_view(request, uri)) co_return *std::move(view);
  }
  co_return co_await relay_by_uri(request, uri);
}

Task<mcp::Reply> get_prompt(HostRequest& request) { return relay_by_prompt(request, request.params(), "name"); }

Task<mcp::Reply> complete(HostRequest& request) {
  const json::Value reference = request.params()["ref"];
  if (reference["type"].string() == "ref/prompt") return relay_by_prompt(request, reference, "ref");
  return relay_by_uri(request, reference["uri"].string());
}

Task<mcp::Reply> set_log_level(HostRequest& request) {
  constexpr auto levels = std::to_array<std::string_view>(
      {"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"});
  if (!request.combined()) co_return co_await relay(request, request.servers().front());
  const std::string_view level = request.params()["level"].string();
  if (std::ranges::count(levels, level) == 0)
    co_return mcp::Reply::error(mcp::code::invalid_params, "Unknown log level.");
  request.host->log_level = level;
  co_return mcp::Reply::result("{}");
}

Task<mcp::Reply> ping(HostRequest& /*request*/) { co_return mcp::Reply::result("{}"); }

Task<mcp::Reply> relay_extension(HostRequest& request) {
  for (const config::AgentServer& server : request.servers()) {
    if (servers::relays_extension_method(*server.server, request.message.method))
      co_return co_await relay(request, server);
  }
  co_return request.refuse("unknown_method", mcp::code::method_not_found,
                           "Method not found: " + std::string(request.message.method));
}

struct Method {
  std::string_view name;
  Task<mcp::Reply> (*handler)(HostRequest&);
};

constexpr auto methods = std::to_array<Method>({
    {"tools/call", call_tool},
    {"tools/list", list_tools},
    {"prompts/list", list_items},
    {"prompts/get", get_prompt},
    {"resources/list", list_items},
    {"resources/templates/list", list_items},
    {"resources/read", use_resource},
    {"resources/subscribe", use_resource},
    {"resources/unsubscribe", use_resource},
    {"completion/complete", complete},
    {"logging/setLevel", set_log_level},
    {"ping", ping},
    {"tasks/get", serve_task},
    {"tasks/result", serve_task},
    {"tasks/update", serve_task},
    {"tasks/cancel", serve_task},
    {"tasks/list", list_tasks},
});

}  // namespace

Task<mcp::Reply> serve(std::shared_ptr<HostRequest> request) {
  const sessions::Session::Activity activity(request->session(), &sessions::Session::requests);
  sessions::record_agent_change(request->session(), *request->agent, *request->snapshot, request->path().journal);
  const auto* method = std::ranges::find(methods, request->message.method, &Method::name);
  try {
    co_return co_await (method == methods.end() ? relay_extension(*request) : method->handler(*request));
  } catch (const std::exception& failure) {
    spdlog::error("a request failed: {}", request->snapshot->secrets->mask(failure.what()));
  }
  co_return mcp::Reply::error(mcp::code::internal_error,
                              "The gateway failed during this request, so its outcome is unknown.");
}

bool relay_notification(const HostRequest& notification) {
  const std::string_view method = notification.message.method;
  const bool is_roots = method == "notifications/roots/list_changed";
  const bool is_progress = method == "notifications/progress";
  bool known = is_roots || is_progress || method == "notifications/initialized" ||
               method == "notifications/cancelled" || method == "notifications/tasks/status";
  for (const config::AgentServer& server : notification.servers()) {
    const bool of_extension =
        method.starts_with("notifications/") && servers::relays_extension_method(*server.server, method);
    known = known || of_extension;
    // A progress token does not say whose request it belongs to, so on /mcp no server gets it.
    const bool concerned =
        of_extension || (is_roots && server.server->relay.roots) || (is_progress && !notification.combined());
    const auto link = notification.host->links().find(server.server->name);
    if (concerned && link != notification.host->links().end() && may_use(notification, server)) {
      link->second->upstream().notify(method, notification.params().raw());
    }
  }
  return known;
}

}  // namespace mcpgate::methods
