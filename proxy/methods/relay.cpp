#include "proxy/methods/relay.hpp"

#include "mcp/json/writer.hpp"
#include "policy/rules/data_folder.hpp"
#include "proxy/methods/relayed_read.hpp"
#include "proxy/servers/capabilities.hpp"

namespace mcpgate::methods {
namespace {

bool relays(const config::Server& server, const mcp::Message& message) {
  const bool completes = message.method == "completion/complete";
  const bool of_prompt = message.params["ref"]["type"].string() == "ref/prompt";
  if (message.method.starts_with("prompts/") || (completes && of_prompt)) return server.relay.prompts;
  return server.relay.resources || !(completes || message.method.starts_with("resources/"));
}

std::optional<policy::Reason> stop_on(const HostRequest& request, const config::Server& server) {
  return policy::stop_reason(*request.path().stops.get(), server.name, {}, request.identity->actor.principal);
}

// Completions and a resource's updates are the server's data too, but too many and too small to ask about or record.
std::optional<policy::Reason> denial_of_server(const HostRequest& request, const config::Server& server) {
  const std::string_view method = request.message.method;
  if (method != "completion/complete" && method != "resources/subscribe") return {};
  policy::Actor actor = request.identity->actor;
  actor.agent = request.agent->name;
  policy::Decision decision = policy::decide(request.snapshot->config.policy,
                                             {.server = server.name,
                                              .name = method,
                                              .arguments = request.params(),
                                              .actor = &actor,
                                              .kind = policy::CallKind::relayed},
                                             {.now = store::now()});
  return decision.permission == policy::Permission::deny ? std::optional(std::move(decision.reason)) : std::nullopt;
}

}  // namespace

bool may_use(const HostRequest& request, const config::AgentServer& server) {
  return !server.toolset.closed() && relays(*server.server, request.message) && !stop_on(request, *server.server);
}

std::optional<mcp::Reply> access_refusal(const HostRequest& request, const config::AgentServer& server) {
  const config::Server& definition = *server.server;
  const auto refuse = [&](std::string_view reason, int code, const std::string& cause) {
    return request.refuse(
        reason, code,
        std::string(request.message.method) + " on server " + json::quote(server.name) + " is refused. " + cause);
  };
  if (server.toolset.closed())
    return refuse("server_disabled", mcp::code::method_not_found, "The server is disabled for this agent.");
  if (!relays(definition, request.message))
    return refuse("not_relayed", mcp::code::method_not_found, "Its relay settings leave this out.");
  if (const auto stop = stop_on(request, definition))
    return refuse(stop->code, mcp::code::internal_error, stop->message);
  if (const auto denial = denial_of_server(request, definition))
    return refuse(denial->code, mcp::code::internal_error,
                  "The rule " + json::quote(denial->rule) + " denies it. " + denial->message);
  if (servers::smuggles_roots(definition, request.params()["inputResponses"]))
    return refuse("not_relayed", mcp::code::invalid_params, "Its relay settings leave out roots.");
  if (policy::names_data_folder(request.params(), request.snapshot->config.policy.automatic.data_folder,
                                definition.cwd)) {
    return refuse(policy::reason::protected_path, mcp::code::invalid_params, "It names the gateway's own data folder.");
  }
  return {};
}

mcp::Reply failure_reply(sessions::HostLink& link, const upstream::Failure& failure) {
  return mcp::Reply::error(mcp::code::internal_error, link.note_failure(failure));
}

transport::Task<mcp::Reply> relay(HostRequest& request, const config::AgentServer& server, std::string_view replace_key,
                                  std::string replace_json) {
  const std::string_view method = request.message.method;
  if (method == "resources/read" || method == "prompts/get" || servers::relays_extension_method(*server.server, method))
    co_return co_await relay_read(request, server, replace_key, std::move(replace_json));
  const bool large = request.params().raw().size() >= transport::Workers::large_to_judge;
  auto refusal = co_await request.path().workers.run_if(large, request.identity->actor.principal,
                                                        [&] { return access_refusal(request, server); });
  if (refusal) co_return *std::move(refusal);
  sessions::HostLink& link = request.route_to(server);
  auto reply = co_await link.upstream().request(request.upstream_request(replace_key, std::move(replace_json)));
  if (!reply) co_return failure_reply(link, reply.error());
  co_return co_await request.take_reply(*std::move(reply));
}

}  // namespace mcpgate::methods
