#include "proxy/api/stop_routes.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/events/stored_payload.hpp"
#include "proxy/fleet/fleet.hpp"

namespace mcpgate::api {
namespace {

using transport::Task;

std::expected<policy::Stop, Answer> read_stop(const Context& context) {
  const json::Value body = context.body.root();
  if (auto unknown = unknown_member(body, {"server", "tool", "principal", "message", "all"}))
    return std::unexpected(*unknown);
  for (const auto [key, value] : body.members()) {
    // An empty name would widen the stop to everything.
    const bool valid =
        key == "all" ? value.is_boolean() : value.is_string() && (key == "message" || !value.string().empty());
    if (!valid)
      return std::unexpected(
          Answer::error(400, std::string(key) + (key == "all" ? ": expected true." : ": expected a name.")));
  }
  const bool scoped = body["server"] || body["tool"] || body["principal"];
  if (scoped == body["all"].is_true())
    return std::unexpected(Answer::error(400, R"(Give "server", "tool" or "principal", or else "all": true.)"));
  return policy::Stop{std::string(body["server"].string()), std::string(body["tool"].string()),
                      std::string(body["principal"].string()),
                      events::stored_text(*context.snapshot->secrets, body["message"].string())};
}

}  // namespace

Task<Answer> list_stops(Context& /*context*/, controls::Stops& stops) {
  const auto listed = co_await stops.list();
  co_return listed ? Answer::page(*listed) : Answer::error(503, listed.error());
}

Task<Answer> add_stop(Context& context, controls::Stops& stops, asks::Asks& asks, fleet::Fleet& fleet) {
  const auto stop = read_stop(context);
  if (!stop) co_return stop.error();
  // A stop that blocks nothing because of a typo is the worst kind.
  if (!stop->server.empty() && !context.snapshot->servers.contains(stop->server))
    co_return Answer::error(404, "server: there is no server of this name.");
  const bool stored = co_await stops.stop(context.author(), *stop);
  // This replica closes the asks of all, so it must know each one that came before the stop.
  co_await fleet.catch_up();
  const auto covered = [&](const store::Facets& call) { return stop->covers(call.server, call.tool, call.principal); };
  co_await asks.void_all(
      covered,
      {"stopped", mcp::Reply::tool_error("An administrator has stopped this call. It was not run. " + stop->message)});
  if (!stored)
    co_return Answer::error(
        503, "The stop is in force, but the store is failing: it will not survive a restart until the store recovers.");
  co_return Answer::ok(json::splice(context.body.root(), {{"message", json::quote(stop->message)}}));
}

Task<Answer> resume(Context& context, controls::Stops& stops) {
  const auto stop = read_stop(context);
  if (!stop) co_return stop.error();
  const bool all = context.body["all"].is_true();
  const auto lifted = co_await stops.resume(context.author(), all ? std::nullopt : std::optional(*stop));
  if (!lifted) co_return Answer::error(503, lifted.error());
  if (*lifted == 0 && !all) co_return Answer::error(404, "No stop has exactly this server, tool and principal.");
  co_return Answer::ok(json::Object().number("resumed", static_cast<std::int64_t>(*lifted)).take());
}

}  // namespace mcpgate::api
