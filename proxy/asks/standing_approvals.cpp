#include "proxy/asks/standing_approvals.hpp"

#include "mcp/json/writer.hpp"

namespace mcpgate::asks {

StandingApproval StandingApproval::from_row(const store::Row& row) {
  const json::Document value = json::Document::trusted(row.value);
  const auto text = [&](std::string_view key) { return std::string(value[key].string()); };
  StandingApproval approval{.id = row.key,
                            .scope = {.session_id = text("session_id"),
                                      .principal = text("principal"),
                                      .server = text("server"),
                                      .tool = text("tool")},
                            .approver = text("approver"),
                            .expires = store::parse_time(text("expires_at")).value_or(store::Time()),
                            .same_digest = text("same_digest"),
                            .approvers = policy::Approvers::stored(value["approvers"])};
  approval.tool_use_id = text("tool_use_id");
  approval.since = store::parse_time(text("since")).value_or(store::Time());
  for (const json::Value pointer : value["same"].elements()) approval.same.emplace_back(pointer.string());
  return approval;
}

store::Change StandingApproval::insertion() const {
  return {.action = store::Change::Action::insert,
          .table = std::string(table),
          .key = id,
          .state = "active",
          .value = json::Object()
                       .merge(json())
                       .string("same_digest", same_digest)
                       .string("since", store::format_time(since))
                       .take()};
}

store::Change StandingApproval::removal() const {
  return {.action = store::Change::Action::erase, .table = std::string(table), .key = id, .expected_state = "active"};
}

std::string StandingApproval::json() const {
  return json::Object()
      .string("id", id)
      .string("principal", scope.principal)
      .string("session_id", scope.session_id)
      .string("server", scope.server)
      .string("tool", scope.tool)
      .raw("same", json::string_array(same))
      .optional_string("tool_use_id", tool_use_id)
      .string("approver", approver)
      .optional_raw("approvers", approvers.json())
      .string("expires_at", store::format_time(expires))
      .take();
}

bool StandingApproval::covers(const Ask& ask, json::Value input, const AskKeys& keys, store::Time now) const {
  const store::Facets& call = ask.use.facets;
  return !ask.needs_person && ask.approvers == approvers && call.session_id == scope.session_id &&
         call.principal == scope.principal && call.server == scope.server && call.tool == scope.tool && now < expires &&
         keys.digest_arguments(input, same) == same_digest;
}

}  // namespace mcpgate::asks
