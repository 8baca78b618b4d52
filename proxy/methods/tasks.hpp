#pragma once

#include "proxy/methods/host_request.hpp"

// Calls that a server answers with a task, whose result comes later.
namespace mcpgate::methods {

// If the reply is a task, keeps the call's event open until the task's result is known, and says so.
bool adopt_task(const HostRequest& request, const calls::Target& target, const events::Use& use,
                const mcp::Reply& reply);

// tasks/get, tasks/result, tasks/update and tasks/cancel.
transport::Task<mcp::Reply> serve_task(HostRequest& request);
transport::Task<mcp::Reply> list_tasks(HostRequest& request);

}  // namespace mcpgate::methods
