#include "proxy/calls/checking.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/checkers/panel.hpp"

namespace mcpgate::calls {
namespace {

using checkers::Transcript;

checkers::Question question_about(const Call& call, const policy::Referral& referral,
                                  const sessions::Snapshot& snapshot) {
  return {&call.identity.actor,  call.target.server_name(), call.target.name, call.target.arguments, &referral,
          snapshot.secrets.get()};
}

// From the log, so that a model sees the same after a restart and on any replica.
transport::Task<std::optional<Transcript>> recall_session(const Path& path, const Call& call) {
  store::Query query{.descending = true,
                     .limit = Transcript::most_messages,
                     .types = {"user.message"},
                     .facets = {.session_id = std::string(call.author().session_id)}};
  auto messages = co_await path.store.read(query);
  query.limit = Transcript::most_calls;
  query.types = {"agent.mcp_tool_use", "agent.tool_use", "agent.custom_tool_use"};
  auto calls = co_await path.store.read(query);
  if (!messages || !calls) co_return std::nullopt;
  co_return co_await path.workers.run_if(true, call.identity.actor.principal, [&] {
    std::vector<store::Event> events = std::move(messages->events);
    std::ranges::move(calls->events, std::back_inserter(events));
    std::ranges::sort(events, {}, &store::Event::seq);
    Transcript transcript;
    if (messages->more) transcript.note_earlier_messages();
    for (store::Event& event : events)
      transcript.add(json::Document::trusted(std::move(event.json)).root(), *call.snapshot->secrets);
    return transcript;
  });
}

}  // namespace

transport::Task<> check_call(const Path& path, const Call& call, policy::Decision& decision, bool approved) {
  const std::shared_ptr<const sessions::Snapshot> snapshot = call.snapshot;
  const std::shared_ptr<const policy::Referral> referral = decision.referral;
  checkers::Panel::Recall recall;
  if (!approved) recall = [&] { return recall_session(path, call); };
  co_await snapshot->checkers->check_call(question_about(call, *referral, *snapshot), decision, std::move(recall));
  if (decision.permission != policy::Permission::ask) {
    decision.approvers = {};
  } else if (call.target.server != nullptr) {
    decision.approvers.add(call.target.server->approvers);
  }
}

transport::Task<> check_result(const Path& path, Call& call, const policy::Decision& decision, const events::Use& use,
                               Ran& ran) {
  const std::shared_ptr<const sessions::Snapshot> snapshot = call.snapshot;
  auto checked =
      co_await snapshot->checkers->check_result(question_about(call, *decision.referral, *snapshot), ran.reply);
  if (checked.checks.empty()) co_return;
  // A read that was not held has no event for its result.
  if (use.opened_by == 0) {
    path.journal.append(
        events::authored_event("gateway.result_checked", call.author(),
                               json::Object().string("event_id", use.id.text()).raw("checks", checked.checks).take()));
  }
  call.target.result_checks = std::move(checked.checks);
  if (!checked.objection) co_return;
  ran.reply = mcp::Reply::tool_error("The call ran, but its result is withheld. " + checked.objection->message);
  ran.failure = policy::reason::checker;
}

}  // namespace mcpgate::calls
