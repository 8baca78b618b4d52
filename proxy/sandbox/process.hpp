#pragma once

#include <expected>
#include <functional>
#include <memory>

#include "proxy/sandbox/plan.hpp"

// Keeps stdio servers from the gateway's files and process, and under a profile from all that it does not list.
// `make_plan` decides, from a server's settings and this machine, what is to be closed and how, and says in a `Report`
// what that amounts to. `start_process` carries the plan out: transport/linux confines the process, and a
// `NetworkProxy` is its only way to the listed hosts.
namespace mcpgate::sandbox {

struct ProcessOptions {
  std::size_t line_limit = 0;
  transport::ByteBudget* budget = nullptr;
  transport::ChildHandlers handlers;
  // Like the handlers, it runs on the process's loop.
  std::function<void(const Refusal&)> on_refused_connection;
};

// If the plan has something to install, that comes first, and lines wait for it. The plan must have no obstacle.
std::expected<std::unique_ptr<transport::ChildProcess>, std::string> start_process(Plan plan, ProcessOptions options);

}  // namespace mcpgate::sandbox
