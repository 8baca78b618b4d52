#pragma once

#include "proxy/api/context.hpp"
#include "proxy/asks/host_calls.hpp"
#include "proxy/calls/path.hpp"
#include "proxy/history/history.hpp"
#include "proxy/sessions/session_registry.hpp"

// The Managed Agents API: agents, environments, sessions and vaults, as Anthropic's SDKs expect them. It also has
// what hosts need beside that to bring their own tools under the policy.
namespace mcpgate::managed {

// What the routes that change or show a session's state use. It belongs to the home loop.
struct SessionParts {
  transport::LoopBound<asks::Asks>& asks;
  transport::LoopBound<asks::HostCalls>& host_calls;
  sessions::ApiSessions& api_sessions;
  sessions::SessionRegistry& registry;
};

template <typename... Parts>
using Handler = transport::Task<api::Answer>(api::Context&, Parts&...);

Handler<> create_agent, list_agents, get_agent, update_agent, archive_agent, list_agent_versions;
Handler<> create_environment, list_environments, get_environment, update_environment, archive_environment,
    delete_environment;
Handler<SessionParts, vaults::Broker> create_session;
Handler<SessionParts> list_sessions, get_session, update_session, archive_session, delete_session, send_events,
    end_turn;
Handler<> list_session_events, stream_session_events;
Handler<history::History> list_session_calls;
Handler<sessions::ApiSessions, calls::Path> submit_tool_use, await_tool_use;
Handler<sessions::ApiSessions, sessions::Announcements> announce_call;

}  // namespace mcpgate::managed
