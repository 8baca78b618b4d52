#include "proxy/managed/agents.hpp"
#include "proxy/managed/environments.hpp"
#include "proxy/managed/host_tool_call.hpp"
#include "proxy/managed/routes.hpp"
#include "proxy/managed/session_access.hpp"
#include "proxy/managed/user_events.hpp"
#include "proxy/managed/vault_routes.hpp"

namespace mcpgate::managed {
namespace {

struct AgentChoice {
  std::string id;  // empty: the key's agent
  std::int64_t version = 0;
  json::Value overrides;
};

struct Creation {
  sessions::SessionRecord record;
  AgentChoice agent;
  std::vector<json::Value> messages;  // the content of each
  bool host_key_only = false;
};

AgentChoice read_agent_choice(json::Reader& reader, json::Value agent) {
  if (!agent || agent.is_string()) return {.id = reader.name(agent)};
  json::Fields fields(reader, agent);
  AgentChoice choice{.id = reader.name(fields.required("id")),
                     .version = static_cast<std::int64_t>(reader.count(fields["version"], 1, INT32_MAX).value_or(0))};
  if (reader.keyword(fields.required("type"), {"agent", "agent_with_overrides"}) != "agent_with_overrides")
    return choice;
  for (const std::string_view key : {"model", "system", "tools", "mcp_servers", "skills"}) fields[key];
  choice.overrides = agent;
  return choice;
}

void read_host_settings(const policy::SecretScanner& secrets, json::Reader& reader, json::Value object,
                        Creation& creation) {
  sessions::SessionRecord& record = creation.record;
  json::Fields fields(reader, object);
  record.external_id = reader.name(fields["external_id"], 256);
  // Masking could make two ids one.
  if (!secrets.find(record.external_id).empty())
    reader.fault(fields["external_id"], "looks like a secret, and an id is stored as it is");
  record.cwd = secrets.mask(read_cwd(reader, fields["cwd"]));
  record.always_accept_messages = reader.flag(fields["always_accept_messages"], false);
  creation.host_key_only = reader.flag(fields["host_key_only"], false);
}

Checked<Creation> read_creation(const Context& context, const vaults::Broker& broker) {
  constexpr std::size_t most_initial_events = 50;
  json::Reader reader;
  Creation creation;
  sessions::SessionRecord& record = creation.record;
  {
    json::Fields fields(reader, context.body.root());
    read_host_settings(*context.snapshot->secrets, reader, fields["gateway"], creation);
    const auto needed = [&](std::string_view key) {
      return record.external_id.empty() ? fields.required(key) : fields[key];
    };
    creation.agent = read_agent_choice(reader, needed("agent"));
    record.environment_id = needed("environment_id") ? reader.name(fields["environment_id"]) : host_environment_id;
    record.title = context.snapshot->secrets->mask(reader.text(fields["title"], 1024));
    record.metadata = patched_metadata(context, reader, {}, fields["metadata"]);
    record.async_tools = reader.keyword(json::Fields(reader, fields["async_tools"]).required("type"),
                                        {"enabled", "disabled"}) == "enabled";
    record.vault_ids = read_vault_ids(context, broker, reader, fields["vault_ids"]);
    refuse_unsupported(reader, fields["resources"], "the gateway has no sandbox to mount them in");
    refuse_unsupported(reader, fields["budget"], "the gateway runs no model");
    if (fields["initial_events"].size() > most_initial_events)
      reader.fault(fields["initial_events"], "there may be at most 50");
    for (const json::Value event : reader.elements(fields["initial_events"])) {
      json::Fields message(reader, event);
      reader.keyword(message.required("type"), {"user.message"});
      creation.messages.push_back(read_message_content(reader, message));
    }
  }
  if (auto fault = faults_of(context, reader)) return std::unexpected(*fault);
  const auth::Identity& caller = *context.identity;
  if (creation.agent.overrides && !caller.may({auth::Role::admin}))
    return std::unexpected(forbidden(context, "agent: only an admin may use agent_with_overrides."));
  if (creation.host_key_only && caller.may({auth::Role::approver, auth::Role::auditor}))
    return std::unexpected(forbidden(context, "gateway.host_key_only: this key has more than the host role."));
  // A hook announces the calls that its host then makes over MCP, so both must reach one replica.
  record.id = sessions::new_session_id(record.external_id.empty() ? "" : fleet::place_for(caller.actor.principal));
  record.creator = caller.actor.principal;
  if (caller.has_owner) record.owner = caller.actor.principal;
  record.created_at = record.updated_at = time_now();
  return creation;
}

Task<Checked<sessions::PinnedAgent>> pin_agent(const Context& context, AgentChoice choice) {
  const auth::Identity& caller = *context.identity;
  if (choice.id.empty()) {
    const auto own = context.snapshot->agent(caller.actor.agent);
    if (!own) co_return std::unexpected(forbidden(context, "This key's agent does not exist."));
    co_return sessions::PinnedAgent::of(*own, *context.snapshot);
  }
  const auto agent = co_await find_agent(context, choice.id, choice.version);
  if (!agent) co_return std::unexpected(Answer::error(agent.error().status, "agent: " + agent.error().text));
  // An earlier version may be a looser one.
  const bool bound_to_latest = caller.names_agent && !caller.may({auth::Role::admin});
  if (!agent->pinned.open_to(caller, *context.snapshot) || (bound_to_latest && !agent->latest))
    co_return std::unexpected(
        forbidden(context, "agent: this key may use only the latest version of the agent that it names."));
  if (!agent->archived_at.empty()) co_return std::unexpected(Answer::error(400, "agent: the agent is archived."));
  if (!choice.overrides) co_return agent->pinned;
  co_return redefined(context, agent->pinned, edits_from(choice.overrides, {"type", "id", "version"}), "/agent");
}

store::Commit opening_commit(const Context& context, const Creation& creation) {
  const sessions::SessionRecord& record = creation.record;
  json::Object details;
  details.string("agent", record.agent.definition["name"].string()).string("agent_id", record.agent.id);
  details.number("agent_version", record.agent.version).optional_string("external_id", record.external_id);
  if (!record.vault_ids.empty()) details.raw("vault_ids", json::string_array(record.vault_ids));
  if (creation.agent.overrides) details.raw("tools", masked_json(context, record.agent.definition["tools"]));
  store::Commit commit = events::commit_of(
      events::authored_event(sessions::session_opened_type, context.author(record.id), details.take()));
  for (const json::Value content : creation.messages)
    commit.events.push_back(message_event(context, record.id, content));
  commit.changes.push_back(record.next_revision());
  commit.changes.push_back({.table = asks::Statuses::table, .key = record.id, .state = asks::Statuses::idle});
  if (!record.external_id.empty()) {
    commit.changes.push_back({.action = store::Change::Action::insert,
                              .table = external_ids_table,
                              .key = external_key(record),
                              .value = record.id});
  }
  return commit;
}

// The answer, if the host's own id already has a session.
Task<std::optional<Answer>> existing_session(const Context& context, SessionParts& parts,
                                             const sessions::SessionRecord& wanted) {
  if (wanted.external_id.empty()) co_return std::nullopt;
  const auto row = co_await context.store.row(external_ids_table, external_key(wanted));
  if (!row) co_return store_failed();
  if (!*row) co_return std::nullopt;
  auto session = co_await look_up_session(context, (*row)->value);
  if (!session) co_return session.error();
  co_return co_await answer_with_session(context, parts, *std::move(session));
}

}  // namespace

Task<Answer> create_session(Context& context, SessionParts& parts, vaults::Broker& broker) {
  const std::size_t bytes = context.body.text().size();
  auto creation = co_await context.scan(bytes, [&] { return read_creation(context, broker); });
  if (!creation) co_return creation.error();
  sessions::SessionRecord& record = creation->record;
  if (auto existing = co_await existing_session(context, parts, record)) co_return *existing;
  auto agent = co_await pin_agent(context, creation->agent);
  if (!agent) co_return agent.error();
  record.agent = *std::move(agent);
  if (auto fault = co_await environment_fault(context, record.environment_id)) co_return *fault;

  store::Commit opening = co_await context.scan(bytes, [&] { return opening_commit(context, *creation); });
  if (!(co_await context.store.commit(std::move(opening))).ok())
    co_return (co_await existing_session(context, parts, record)).value_or(store_failed());
  if (!creation->messages.empty()) {
    parts.asks->statuses().begin_turn(record.id);
  }
  co_return co_await answer_with_session(context, parts, {std::move(record)});
}

}  // namespace mcpgate::managed
