#pragma once

#include "proxy/api/context.hpp"
#include "proxy/sessions/session_registry.hpp"

namespace mcpgate::api {

transport::Task<Answer> list_servers(Context& context);
transport::Task<Answer> list_tools(Context& context, servers::ServerSet& all);
transport::Task<Answer> accept_tools(Context& context, servers::ServerSet& all, sessions::SessionRegistry& sessions);
transport::Task<Answer> get_policy(Context& context);

}  // namespace mcpgate::api
