#include "proxy/edge/modern_host.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/edge/modern_request.hpp"
#include "proxy/methods/relay.hpp"
#include "proxy/methods/serve.hpp"
#include "proxy/servers/views.hpp"

namespace mcpgate::edge {
namespace {

using transport::Task;

constexpr std::size_t most_subscribed_uris = 1000;

std::string with_subscription_id(std::string_view params, std::string_view id) {
  const json::Document parsed = json::Document::trusted(std::string(params.empty() ? "{}" : params));
  return json::splice(parsed.root(), {{"_meta", json::splice(parsed["_meta"], {{mcp::meta::subscription_id, id}})}});
}

// A server says that its lists changed only while there is a connection to it.
Task<> connect(std::shared_ptr<sessions::HostLink> link) { co_await link->upstream().open(); }

}  // namespace

std::shared_ptr<ModernHost> ModernHost::of(const Arrival& arrival, json::Value meta) {
  const json::Value capabilities = meta[mcp::meta::client_capabilities];
  std::string key = "stateless";
  for (const std::string_view name : {"sampling", "elicitation", "roots"}) key += capabilities[name] ? '+' : '-';
  key += servers::shows_views(capabilities) ? '+' : '-';
  std::shared_ptr<Host>& host = arrival.session->live->hosts[key];
  if (!host) {
    const json::Value info = meta[mcp::meta::client_info];
    host = std::make_shared<ModernHost>(
        arrival, upstream::ClientProfile{mcp::Revision::v2026_07_28, std::string(capabilities.raw()),
                                         std::string(info.is_object() ? info.raw() : "")});
  }
  return std::static_pointer_cast<ModernHost>(host);
}

// The first subscriber to a URI subscribes upstream, and the last one to leave unsubscribes.
Task<bool> ModernHost::change_subscribers(methods::Inbound inbound, std::string uri, int change) {
  const std::pair key(inbound.only_server, uri);
  const int count = subscribers_[key] += change;
  if (count == 0) subscribers_.erase(key);
  if (count != (change > 0 ? 1 : 0) || session().live->closed) co_return true;
  const json::Document request = json::Document::trusted(mcp::request_text(
      "0", change > 0 ? "resources/subscribe" : "resources/unsubscribe", json::Object().string("uri", uri).take()));
  inbound.message = *mcp::read_message(request, request.root());
  inbound.capabilities = {};
  inbound.log_level = {};
  const bool accepted = !(co_await methods::serve(std::make_shared<methods::HostRequest>(std::move(inbound)))).is_error;
  if (!accepted && change > 0 && --subscribers_[key] <= 0) subscribers_.erase(key);
  co_return accepted;
}

Task<> ModernHost::listen(const Arrival& arrival, methods::Inbound inbound) {
  const methods::HostRequest request(inbound);
  const json::Value filter = request.params()["notifications"];
  const auto introduction = co_await arrival.introduce(revision());
  Subscription subscription{.id = std::string(request.message.id.raw()),
                            .only_server = arrival.only_server,
                            .stream = ReplyStream::create(arrival.exchange)};
  if (!introduction || !filter.is_object() || filter["resourceSubscriptions"].size() > most_subscribed_uris) {
    const mcp::Reply error = introduction
                                 ? mcp::Reply::error(mcp::code::invalid_params,
                                                     R"("notifications" must be an object with at most 1000 URIs.)")
                                 : mcp::Reply::error(mcp::code::internal_error, introduction.error());
    subscription.stream->finish(mcp::response_text(subscription.id, error));
    co_return;
  }
  const sessions::Session::Activity activity(session(), &sessions::Session::streams);
  const json::Document offered = json::Document::trusted(introduction->capabilities);
  json::Object honoured;
  for (const std::string list : {"tools", "prompts", "resources"}) {
    if (!filter[list + "ListChanged"].is_true() || !offered[list]["listChanged"].is_true()) continue;
    honoured.boolean(list + "ListChanged", true);
    subscription.methods.insert("notifications/" + list + "/list_changed");
  }
  for (const config::AgentServer& server : request.servers()) {
    if (methods::may_use(request, server)) transport::spawn(connect(link(*request.snapshot, server)));
  }
  json::Array uris;
  for (const json::Value uri : filter["resourceSubscriptions"].elements()) {
    if (subscription.uris.contains(uri.string()) || !co_await change_subscribers(inbound, std::string(uri.string()), 1))
      continue;
    subscription.uris.emplace(uri.string());
    uris.raw(uri.raw());
  }
  if (!subscription.uris.empty()) honoured.raw("resourceSubscriptions", uris.take());

  const std::string acknowledged =
      with_subscription_id(json::Object().raw("notifications", honoured.take()).take(), subscription.id);
  const bool streaming =
      subscription.stream->send(mcp::notification_text("notifications/subscriptions/acknowledged", acknowledged));
  const auto entry = subscriptions_.insert(subscriptions_.end(), &subscription);
  subscription.stream->on_gone = [&] { subscription.ended.notify(); };
  const std::shared_ptr<void> drain_watch =
      edge_.path().drain.on_begin([&] { subscription.ended.notify(); }, inbound.relayed_by);
  while (streaming && subscription.stream->connected() && !session().live->closed &&
         !edge_.path().drain.begun(inbound.relayed_by))
    co_await subscription.ended.wait();
  subscriptions_.erase(entry);

  subscription.stream->finish(mcp::response_text(
      subscription.id, with_subscription_id(R"({"resultType":"complete"})", subscription.id), false));
  for (const std::string& uri : subscription.uris) co_await change_subscribers(inbound, uri, -1);
}

void ModernHost::notify_host(std::string_view server, std::string_view method, std::string_view params) {
  if (subscriptions_.empty()) return;
  const bool is_update = method == "notifications/resources/updated" && !params.empty();
  const json::Document update = is_update ? json::Document::trusted(std::string(params)) : json::Document();
  for (Subscription* subscription : subscriptions_) {
    const bool in_scope = server.empty() || subscription->only_server.empty() || subscription->only_server == server;
    // An update may be for a resource below the subscribed one.
    const bool wanted =
        is_update ? std::ranges::any_of(subscription->uris,
                                        [&](const std::string& uri) { return update["uri"].string().starts_with(uri); })
                  : subscription->methods.contains(method);
    if (in_scope && wanted)
      subscription->stream->send(mcp::notification_text(method, with_subscription_id(params, subscription->id)));
  }
}

Task<sessions::Answers> ModernHost::ask_host(json::Value /*questions*/, transport::Cancellation& /*withdrawn*/) {
  co_return std::unexpected(std::string(
      mcp::Reply::error(mcp::code::method_not_found, "This caller can only be asked during a call, a prompt or a read.")
          .body.raw()));
}

void ModernHost::close() {
  for (Subscription* subscription : subscriptions_) subscription->ended.notify();
  for (const auto& [state, request] : std::exchange(parked, {})) request->abandon();
  Host::close();
}

}  // namespace mcpgate::edge
