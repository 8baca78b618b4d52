#include "proxy/sessions/host_link.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/events/stored_payload.hpp"
#include "proxy/servers/capabilities.hpp"
#include "proxy/servers/views.hpp"

namespace mcpgate::sessions {
namespace {

using transport::Task;

std::unexpected<std::string> refusal(int code, std::string_view message) {
  return std::unexpected(std::string(mcp::Reply::error(code, message).body.raw()));
}

}  // namespace

HostLink::HostLink(Host& host, std::shared_ptr<servers::SharedServer> shared_server, std::string local_name)
    : parts_(host.parts()),
      host_(host.weak_from_this()),
      owner_(host.session().owner),
      session_id_(host.session().id),
      shared_server_(std::move(shared_server)),
      local_name_(std::move(local_name)) {}

std::shared_ptr<HostLink> HostLink::open(Host& host, std::shared_ptr<servers::SharedServer> shared_server,
                                         std::string local_name) {
  auto link = std::make_shared<HostLink>(host, std::move(shared_server), std::move(local_name));
  upstream::ClientProfile profile = host.profile();
  profile.capabilities = servers::relayed_client_capabilities(json::Document::trusted(profile.capabilities).root(),
                                                              profile.revision, link->server());
  link->shows_views_ = servers::shows_views(json::Document::trusted(profile.capabilities).root());
  profile.principal = link->owner_->actor.principal;
  link->lister_ = link->reached_->lister(profile, link);
  link->upstream_link_ = link->reached_->link(std::move(profile), link);
  return link;
}

// What the shared process listed is older than all that the host's own will.
std::uint64_t HostLink::tools_epoch() const {
  constexpr std::uint64_t later = std::uint64_t{1} << 48U;
  return upstream().tools_epoch() + (lister_ && used_ ? later : 0);
}

std::shared_ptr<const servers::Catalog> HostLink::current_catalog() const {
  const bool current =
      catalog_ && listed_epoch_ == tools_epoch() && catalog_->pins_version == shared_server_->pins_version();
  return current ? catalog_ : nullptr;
}

Task<upstream::Outcome<std::shared_ptr<const servers::Catalog>>> HostLink::list_tools(upstream::Request request) {
  // A listing that began before the server announced a change does not answer for what came after it.
  for (const std::uint64_t epoch = tools_epoch(); listing_;) {
    co_await listed_.wait();
    if (listing_failure_) co_return std::unexpected(*listing_failure_);
    if (listed_epoch_ >= epoch) co_return catalog_;
  }
  listing_ = true;
  upstream::Outcome<std::shared_ptr<const servers::Catalog>> catalog;
  try {
    catalog = co_await fetch_catalog(std::move(request));
  } catch (const std::exception& thrown) {
    catalog = std::unexpected(servers::listing_failure(server().name, thrown));
  }
  listing_failure_ = catalog ? std::nullopt : std::optional(catalog.error());
  listing_ = false;
  listed_.notify();
  co_return catalog;
}

Task<upstream::Outcome<std::shared_ptr<const servers::Catalog>>> HostLink::fetch_catalog(upstream::Request request) {
  if (auto failure = co_await shared_server_->await_survey()) co_return std::unexpected(*std::move(failure));
  upstream::Link& link = upstream();
  const auto greeting = co_await link.open();
  if (!greeting) co_return std::unexpected(greeting.error());
  const std::uint64_t epoch = &link == &upstream() ? tools_epoch() : 0;
  auto pages = co_await servers::list_tool_pages(link, server().name, std::move(request));
  if (!pages) co_return std::unexpected(pages.error());
  const json::Document extras =
      pages->empty()
          ? json::Document()
          : json::Document::trusted(json::splice(pages->front().body, {{"tools", "[]"}, {"nextCursor", ""}}));
  auto catalog = co_await shared_server_->catalog_of(*std::move(pages), *greeting, shows_views_);
  if (!catalog) co_return catalog;
  catalog_ = *catalog;
  listing_extras_ = extras;
  listed_in_ = (*greeting)->revision;
  listed_epoch_ = epoch;
  listed_at_ = transport::Clock::now();
  co_return catalog;
}

std::shared_ptr<const servers::Catalog> HostLink::stand_in(const upstream::Failure& failure) const {
  if (!shared_server_->wants_account(failure)) return nullptr;
  if (auto own = shared_server_->latest_catalog()) return own;
  const std::shared_ptr<const Snapshot> snapshot = parts_.snapshots.get();
  const auto common = snapshot->servers.find(server().name);
  if (auto known = common == snapshot->servers.end() ? nullptr : common->second->latest_catalog()) return known;
  return servers::catalog_of_advice(events::stored_text(*snapshot->secrets, failure.message));
}

std::string HostLink::note_failure(const upstream::Failure& failure) {
  using Cause = upstream::Failure::Cause;
  std::string message =
      events::stored_text(*parts_.snapshots.get()->secrets, failure.message, events::stored_payload_bytes);
  if (failure.cause == Cause::cancelled || std::exchange(failing_, true)) return message;
  const std::string error =
      json::Object()
          .string("type", failure.cause == Cause::authentication ? "mcp_authentication_failed_error"
                                                                 : "mcp_connection_failed_error")
          .string("mcp_server_name", server().name)
          .string("message", message)
          .raw("retry_status", R"({"type":"retrying"})")
          .take();
  parts_.journal.append(
      {.type = "session.error",
       .facets = {.session_id = session_id_, .principal = owner_->actor.principal, .server = server().name},
       .fields = json::Object().raw("error", error).take()});
  return message;
}

bool HostLink::stopped() const {
  return policy::stop_reason(*parts_.stops.get(), server().name, {}, owner_->actor.principal).has_value();
}

std::optional<std::string> HostLink::masked(json::Value sent) const {
  return server().mask_results && sent ? parts_.snapshots.get()->secrets->mask_json(sent) : std::nullopt;
}

std::optional<std::string> HostLink::masked_params(std::string_view of_notification) const {
  if (!server().mask_results || of_notification.empty()) return {};
  const json::Document sent = json::Document::trusted(std::string(of_notification));
  std::optional<std::string> params = masked(sent.root());
  if (!params || !sent["progressToken"]) return params;
  // The token is the caller's own.
  return json::splice(json::Document::trusted(*std::move(params)).root(),
                      {{"progressToken", sent["progressToken"].raw()}});
}

mcp::Reply HostLink::shown(mcp::Reply reply) const {
  std::optional<std::string> body = masked(reply.body);
  if (!body) return reply;
  return reply.is_error ? mcp::Reply::error_object(*std::move(body)) : mcp::Reply::result(*std::move(body));
}

// Only their words: a form's schema and a URL to visit must stay usable.
json::Document HostLink::shown_questions(std::string round) const {
  json::Document questions = json::Document::trusted(std::move(round));
  if (!server().mask_results) return questions;
  json::Object shown;
  for (const auto [key, question] : questions.root().members()) {
    const json::Value params = question["params"];
    const auto words = [&](std::string_view name) {
      return masked(params[name]).value_or(std::string(params[name].raw()));
    };
    const std::string worded = json::splice(
        params,
        {{"message", words("message")}, {"messages", words("messages")}, {"systemPrompt", words("systemPrompt")}});
    shown.raw(key, json::splice(question, {{"params", params.is_object() ? std::string_view(worded) : params.raw()}}));
  }
  return json::Document::trusted(shown.take());
}

bool HostLink::lets_through(std::string_view notification) const {
  if (notification.starts_with("notifications/resources/") && !server().relay.resources) return false;
  if (notification.starts_with("notifications/prompts/") && !server().relay.prompts) return false;
  return !stopped();
}

Task<std::expected<void, std::string>> HostLink::admit_questions(json::Value questions, events::Author author) {
  if (stopped()) co_return refusal(mcp::code::internal_error, "An administrator has stopped this server or caller.");
  const std::shared_ptr<const policy::SecretScanner> secrets = parts_.snapshots.get()->secrets;
  std::vector<store::NewEvent> asked;
  for (const json::Member question : questions.members()) {
    const std::string_view method = question.value["method"].string();
    if (!servers::relays_question(server(), method)) {
      co_return refusal(mcp::code::method_not_found, "The gateway does not relay " + json::quote(method) +
                                                         " for server " + json::quote(server().name) + ".");
    }
    asked.push_back(events::relay_event(author, server().name, method, question.value["params"], *secrets));
  }
  if (!asked.empty() && !co_await parts_.journal.record(std::move(asked))) {
    co_return refusal(mcp::code::internal_error, "The gateway cannot write its log.");
  }
  co_return std::expected<void, std::string>();
}

Answers HostLink::admit_answers(Answers answers) const {
  if (!answers) return answers;
  if (stopped()) return refusal(mcp::code::internal_error, "An administrator has stopped this server or caller.");
  if (servers::smuggles_roots(server(), json::Document::trusted(*answers).root()))
    return refusal(mcp::code::invalid_params, "The gateway does not relay roots to this server.");
  return answers;
}

std::string HostLink::news_of_eviction() const {
  return "The gateway stopped this session's process of server " + json::quote(local_name_) +
         " to make room for another. Whatever that process held, such as open pages or variables, is gone.";
}

void HostLink::note_eviction() {
  if (!used_) return;
  evicted_ = true;
  parts_.journal.append(
      {.type = "gateway.process_evicted",
       .facets = {.session_id = session_id_, .principal = owner_->actor.principal, .server = server().name},
       .details = json::Object().string("server", server().name).take()});
  notify(
      "notifications/message",
      json::Object().string("level", "warning").string("logger", "mcpgate").string("data", news_of_eviction()).take());
}

mcp::Reply HostLink::with_news_of_eviction(mcp::Reply result) {
  if (!evicted_ || result.is_error || !result.body["content"].is_array()) return result;
  evicted_ = false;
  json::Array content;
  for (const json::Value block : result.body["content"].elements()) content.raw(block.raw());
  content.raw(
      json::Object().string("type", "text").string("text", news_of_eviction() + " This call ran in a new one.").take());
  return mcp::Reply::result(json::splice(result.body, {{"content", content.take()}}));
}

void HostLink::notify(std::string_view method, std::string_view params) {
  const std::shared_ptr<Host> host = host_.lock();
  if (!host || !lets_through(method)) return;
  const std::optional<std::string> changed = masked_params(params);
  host->notify_host(local_name_, method, changed ? *changed : params);
}

Task<Answers> HostLink::provide(std::string input_requests, transport::Cancellation& withdrawn) {
  const std::shared_ptr<HostLink> self = shared_from_this();
  const std::shared_ptr<Host> host = host_.lock();
  if (!host) co_return refusal(mcp::code::internal_error, "The caller has gone.");
  const json::Document questions = shown_questions(std::move(input_requests));
  if (auto admitted = co_await admit_questions(questions.root(), {.identity = owner_.get(), .session_id = session_id_});
      !admitted) {
    co_return std::unexpected(std::move(admitted).error());
  }
  co_return admit_answers(co_await host->ask_host(questions.root(), withdrawn));
}

}  // namespace mcpgate::sessions
