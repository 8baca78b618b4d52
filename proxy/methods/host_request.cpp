#include "proxy/methods/host_request.hpp"

#include <algorithm>

#include "mcp/json/number.hpp"
#include "mcp/json/writer.hpp"
#include "proxy/events/stored_payload.hpp"
#include "proxy/servers/capabilities.hpp"

namespace mcpgate::methods {
namespace {

// Progress must rise, so a wait counts in steps that any server's own progress will pass.
std::string wait_progress(int reports) { return std::to_string(reports) + "e-6"; }

}  // namespace

events::Author HostRequest::author() const {
  return {identity.get(), address, announced_in ? announced_in->id() : session().id};
}

std::span<const config::AgentServer> HostRequest::servers() const {
  if (combined()) return agent->servers;
  const auto named = std::ranges::find(agent->servers, only_server, &config::AgentServer::name);
  return {named, named == agent->servers.end() ? named : named + 1};
}

mcp::Reply HostRequest::refuse(std::string_view reason, int code, std::string_view explanation) const {
  const std::string shown = events::stored_text(*snapshot->secrets, explanation);
  path().refusals.record(author(), reason, shown);
  return mcp::Reply::error(code, shown);
}

bool HostRequest::follow_reload() {
  std::shared_ptr<const sessions::Snapshot> current = path().snapshots.get();
  std::shared_ptr<const config::Agent> current_agent = identity->view_of(sessions::agent_of(session(), *current));
  if (!current_agent) return false;
  snapshot = std::move(current);
  agent = std::move(current_agent);
  return true;
}

sessions::HostLink& HostRequest::route_to(const config::AgentServer& server) {
  link = host->link(*snapshot, server);
  if (!message.method.ends_with("/list") || message.method == "tasks/list") link->begin_use();
  if (capabilities)
    relayed_capabilities_ = servers::relayed_client_capabilities(capabilities, host->revision(), *server.server);
  return *link;
}

upstream::Request HostRequest::upstream_request(std::string_view replace_key, std::string replace_json) {
  replacement_ = std::move(replace_json);
  return {.method = message.method,
          .params = message.params,
          .replace_key = replace_key,
          .replace_json = replacement_,
          .capabilities = relayed_capabilities_,
          .log_level = log_level.empty() ? host->log_level : log_level,
          .input_schema = tool ? tool->definition["inputSchema"] : json::Value(),
          .extra_headers = extra_headers,
          .trace = trace,
          .peer = shared_from_this(),
          .cancellation = &cancellation};
}

transport::Task<mcp::Reply> HostRequest::take_reply(mcp::Reply reply) {
  link->note_success();
  if (const auto greeting = link->upstream().greeting()) reply_revision = greeting->revision;
  co_return co_await path().workers.scan(link->server().mask_results ? reply.body.raw().size() : 0,
                                         identity->actor.principal, [&] { return link->shown(std::move(reply)); });
}

void HostRequest::depart(bool withdrawn) {
  departed_ = true;
  withdrawn_ = withdrawn_ || withdrawn;
  if (on_departure) {
    on_departure();
  } else if (withdrawn) {
    cancellation.request();
  }
}

void HostRequest::report_wait(std::string_view words) {
  const json::Value token = params()["_meta"]["progressToken"];
  if (!token) return;
  send_notification("notifications/progress", json::Object()
                                                  .raw("progressToken", token.raw())
                                                  .raw("progress", wait_progress(++wait_reports_))
                                                  .string("message", words)
                                                  .take());
}

void HostRequest::notify(std::string_view method, std::string_view params) {
  if (!link->lets_through(method)) return;
  if (wait_reports_ != 0 && method == "notifications/progress") {
    const json::Document report = json::Document::trusted(std::string(params));
    if (report["progress"].is_number() &&
        json::compare_numbers(report["progress"].raw(), wait_progress(wait_reports_)) <= 0)
      return;
  }
  const std::optional<std::string> masked = link->masked_params(params);
  send_notification(method, masked ? *masked : params);
}

transport::Task<sessions::Answers> HostRequest::provide(std::string input_requests,
                                                        transport::Cancellation& withdrawn) {
  const std::shared_ptr<HostRequest> self = shared_from_this();
  const json::Document questions = link->shown_questions(std::move(input_requests));
  if (auto admitted = co_await link->admit_questions(questions.root(), author()); !admitted)
    co_return std::unexpected(std::move(admitted).error());
  co_return link->admit_answers(co_await ask_caller(questions.root(), withdrawn));
}

}  // namespace mcpgate::methods
