#include "proxy/events/config_record.hpp"
#include "proxy/managed/agents.hpp"
#include "proxy/managed/list_query.hpp"
#include "proxy/managed/routes.hpp"
#include "proxy/store/labels.hpp"

namespace mcpgate::managed {
namespace {

// The row's state is its version, which guards the change. `replaced` is 0 for a new agent.
Task<Answer> store_agent(const Context& context, const StoredAgent& agent, std::int64_t replaced,
                         std::string_view event_type) {
  const bool archives = !agent.archived_at.empty();
  std::vector<store::Change> changes{{.table = events::agents_table,
                                      .key = agent.pinned.id,
                                      .state = archives ? "archived" : std::to_string(agent.pinned.version),
                                      .value = agent.row_value()}};
  if (replaced != 0) changes.front().expected_state = std::to_string(replaced);
  if (!archives) {
    changes.push_back({.action = store::Change::Action::insert,
                       .table = events::agent_versions_table,
                       .key = events::version_key(agent.pinned.id, agent.pinned.version),
                       .value = agent.row_value()});
  }
  const std::string details = json::Object()
                                  .string("agent_id", agent.pinned.id)
                                  .string("agent", agent.pinned.definition["name"].string())
                                  .number("agent_version", agent.pinned.version)
                                  .raw("tools", masked_json(context, agent.pinned.definition["tools"]))
                                  .take();
  const auto fault = co_await commit_changes(context, events::authored_event(event_type, context.author(), details),
                                             std::move(changes));
  co_return fault.value_or(Answer::ok(agent.shown()));
}

Task<Checked<StoredAgent>> find_changeable_agent(const Context& context) {
  auto agent = co_await find_agent(context, context.path[0]);
  if (agent && agent->from_file)
    co_return std::unexpected(Answer::error(400, "This agent is read-only here. Change it in the config file."));
  co_return agent;
}

}  // namespace

Task<Answer> create_agent(Context& context) {
  auto pinned = redefined(context, {.id = "agent_01" + transport::random_alphanumeric(22), .version = 1},
                          edits_from(context.body.root()));
  if (!pinned) co_return pinned.error();
  const std::string now = time_now();
  co_return co_await store_agent(context, {*std::move(pinned), now, now}, 0, "gateway.agent_created");
}

Task<Answer> list_agents(Context& context) {
  return list_table(context, events::agents_table, [&](const store::Row& row) {
    const std::optional<StoredAgent> agent = StoredAgent::from_row(row, *context.snapshot);
    return agent ? agent->shown() : "";
  });
}

Task<Answer> get_agent(Context& context) {
  const std::string_view wanted = context.parameter("version");
  const std::int64_t version = store::parse_decimal(wanted).value_or(0);
  if (!wanted.empty() && version < 1) co_return bad_request(context, "version: expected a number, 1 or more.");
  const auto agent = co_await find_agent(context, context.path[0], version);
  co_return agent ? Answer::ok(agent->shown()) : agent.error();
}

Task<Answer> update_agent(Context& context) {
  auto agent = co_await find_changeable_agent(context);
  if (!agent) co_return agent.error();
  if (!agent->archived_at.empty()) co_return Answer::error(400, "The agent is archived, and cannot be changed.");
  const auto given = [&](std::string_view key) {
    return context.body[key].is_null() ? json::Value() : context.body[key];
  };
  json::Reader reader;
  const auto lock = reader.count(given("version"), 1, INT32_MAX);
  const std::string metadata =
      patched_metadata(context, reader, agent->pinned.definition["metadata"], given("metadata"));
  if (auto fault = faults_of(context, reader)) co_return *fault;
  const std::int64_t version = agent->pinned.version;
  if (lock && std::cmp_not_equal(*lock, version))
    co_return Answer::error(409, "version: the agent is at version " + std::to_string(version) + ".");

  std::vector<json::Edit> edits = edits_from(context.body.root(), {"version", "metadata"});
  if (given("metadata")) edits.push_back({"metadata", metadata});
  auto changed = redefined(context, agent->pinned, edits);
  if (!changed) co_return changed.error();
  if (json::canonical(changed->definition.root()) == json::canonical(agent->pinned.definition.root()) &&
      changed->servers.text() == agent->pinned.servers.text())
    co_return Answer::ok(agent->shown());
  agent->pinned = *std::move(changed);
  ++agent->pinned.version;
  agent->updated_at = time_now();
  co_return co_await store_agent(context, *agent, version, "gateway.agent_updated");
}

Task<Answer> archive_agent(Context& context) {
  auto agent = co_await find_changeable_agent(context);
  if (!agent) co_return agent.error();
  if (!agent->archived_at.empty()) co_return Answer::ok(agent->shown());
  agent->archived_at = agent->updated_at = time_now();
  co_return co_await store_agent(context, *agent, agent->pinned.version, "gateway.agent_archived");
}

Task<Answer> list_agent_versions(Context& context) {
  const auto query = read_list_query(context, {});
  if (!query) co_return query.error();
  const auto latest = co_await find_agent(context, context.path[0]);
  if (!latest) co_return latest.error();
  std::int64_t version =
      query->cursor.empty() ? latest->pinned.version : store::parse_decimal(query->cursor).value_or(0);
  if (version < 1 || version > latest->pinned.version) co_return bad_cursor();
  std::vector<std::string> items;
  for (; version > 0 && items.size() < query->limit; --version) {
    const auto agent = co_await version_of(context, *latest, version);
    if (!agent) co_return agent.error();
    items.push_back(agent->shown());
  }
  co_return Answer::page(items, version > 0 ? page_cursor(std::to_string(version)) : "");
}

}  // namespace mcpgate::managed
