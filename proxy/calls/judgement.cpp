#include "proxy/calls/judgement.hpp"

#include "mcp/json/writer.hpp"

namespace mcpgate::calls {

policy::Decision judge(const Call& call, std::span<const policy::Stop> stops, std::span<const policy::Mark> marks,
                       policy::SessionMemory* memory) {
  const Target& target = call.target;
  if (!target.refusal.code.empty()) return {.reason = target.refusal};
  // In an API session, the agent is the session's and not the key's.
  std::optional<policy::Actor> as_other_agent;
  if (target.agent != call.identity.actor.agent) as_other_agent.emplace(call.identity.actor).agent = target.agent;
  policy::Decision decision =
      policy::decide(call.snapshot->config.policy,
                     {.server = target.server_name(),
                      .name = target.name,
                      .tool = target.tool.get(),
                      .arguments = target.arguments,
                      .actor = as_other_agent ? &*as_other_agent : &call.identity.actor,
                      .setting = target.setting,
                      .pin = target.pin,
                      .place = target.place,
                      .memory = memory,
                      .kind = target.kind,
                      .marks = marks,
                      .observes_validation = target.server != nullptr && target.server->observe_validation},
                     {.stops = stops, .now = store::now()});
  if (decision.permission == policy::Permission::ask && target.server != nullptr)
    decision.approvers.add(target.server->approvers);
  return decision;
}

store::NewEvent event_of(const Call& call, const policy::Decision& decision) {
  const Target& target = call.target;
  const policy::SecretScanner& secrets = *call.snapshot->secrets;
  const bool allowed = decision.permission == policy::Permission::allow;
  // A read that is held or denied is recorded as a tool use, which is what approvers' programs know.
  if (allowed && target.kind == policy::CallKind::relayed) {
    return events::relay_event(call.author(), target.server_name(), target.name, target.arguments, secrets,
                               json::Object()
                                   .optional_raw("observed", policy::observed_json(decision))
                                   .optional_raw("sets_marks", policy::new_marks_json(decision))
                                   .optional_raw("checks", decision.checks)
                                   .optional_raw("bundles", call.snapshot->config.bundle_versions)
                                   .take());
  }
  // A host collects its approval in a later request, which must be able to tell what was approved.
  std::string with_digest;
  if (decision.permission == policy::Permission::ask && target.use_kind != events::UseKind::mcp)
    with_digest = json::Object().merge(target.details).string("tool_digest", call.digest()).take();
  const transport::TraceContext* trace = call.trace();
  return events::tool_use_event({.author = call.author(),
                                 .kind = target.use_kind,
                                 .agent = target.agent,
                                 .server = target.server_name(),
                                 .shown_server = target.shown_server,
                                 .tool = target.name,
                                 .input = target.arguments,
                                 .decision = &decision,
                                 .policy_digest = call.snapshot->config.digest,
                                 .bundles = call.snapshot->config.bundle_versions,
                                 .traceparent = trace != nullptr ? std::string_view(trace->parent) : "",
                                 .tracestate = trace != nullptr ? std::string_view(trace->state) : "",
                                 .states_verdict = target.states_allow || !allowed,
                                 .details = with_digest.empty() ? target.details : with_digest},
                                secrets);
}

}  // namespace mcpgate::calls
