#include "proxy/methods/introduction.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/config/version.hpp"
#include "proxy/servers/capabilities.hpp"
#include "proxy/servers/names.hpp"
#include "proxy/servers/shared_server.hpp"
#include "transport/gather.hpp"

namespace mcpgate::methods {
namespace {

using transport::Task;

Task<bool> first_survey(std::shared_ptr<servers::SharedServer> shared_server) {
  co_return shared_server->tried() || !co_await shared_server->await_survey();
}

}  // namespace

const std::string& gateway_info() {
  static const std::string info = json::Object().string("name", "mcpgate").string("version", config::version()).take();
  return info;
}

Task<std::expected<Introduction, std::string>> introduce_server(const sessions::Snapshot& snapshot,
                                                                const config::AgentServer& server, mcp::Revision caller,
                                                                const vaults::Holder& holder) {
  if (server.toolset.closed())
    co_return Introduction{.capabilities = R"({"tools":{"listChanged":true}})", .server_info = gateway_info()};
  const std::shared_ptr<servers::SharedServer> shared_server =
      snapshot.servers.at(server.server->name)->serving(holder);
  if (const auto failure = co_await shared_server->await_survey()) {
    if (!shared_server->wants_account(*failure)) co_return std::unexpected(failure->message);
    // The host must get in, or its user would never learn how to link an account.
    co_return Introduction{.capabilities = R"({"tools":{"listChanged":true}})", .server_info = gateway_info()};
  }
  co_await shared_server->await_era(caller);
  const std::shared_ptr<const upstream::Greeting> greeting = shared_server->greeting_for(caller);
  if (!greeting) co_return std::unexpected("server " + json::quote(server.name) + " has just been linked anew");
  co_return Introduction{
      .capabilities = servers::relayed_server_capabilities(*greeting, caller, *server.server),
      .server_info = greeting->server_info.is_object() ? std::string(greeting->server_info.raw()) : gateway_info(),
      .instructions = co_await shared_server->pinned_instructions(std::string(greeting->instructions.raw())),
      .greeting = greeting};
}

Task<Introduction> introduce_all(const sessions::Snapshot& snapshot, std::span<const config::AgentServer> servers,
                                 mcp::Revision caller, const vaults::Holder& holder) {
  std::vector<Task<bool>> surveys;
  for (const config::AgentServer& server : servers)
    surveys.push_back(first_survey(snapshot.servers.at(server.server->name)->serving(holder)));
  co_await transport::gather(std::move(surveys), transport::Clock::now() + std::chrono::seconds(1));

  std::string instructions;
  std::string tasks;
  std::map<std::string, std::string> extensions;
  for (const config::AgentServer& server : servers) {
    if (!snapshot.servers.at(server.server->name)->serving(holder)->greeting()) continue;
    const auto own = co_await introduce_server(snapshot, server, caller, holder);
    if (!own) continue;
    const json::Document capabilities = json::Document::trusted(own->capabilities);
    if (tasks.empty()) tasks = capabilities["tasks"].raw();
    for (const auto [id, settings] : capabilities["extensions"].members()) extensions.emplace(id, settings.raw());
    if (own->instructions.empty()) continue;
    const json::Document words = json::Document::trusted(own->instructions);
    instructions.append(instructions.empty() ? "" : "\n\n")
        .append("# " + server.name + " (its tools are named " + servers::name_prefix(server.name) + "__…)\n\n")
        .append(words.root().string());
  }

  // A server may come up or be added later, so every list is offered, even while it is empty.
  json::Object capabilities;
  capabilities.raw("tools", R"({"listChanged":true})").raw("prompts", R"({"listChanged":true})");
  capabilities.raw("resources", R"({"subscribe":true,"listChanged":true})")
      .raw("logging", "{}")
      .raw("completions", "{}")
      .optional_raw("tasks", tasks);
  json::Object offered;
  for (const auto& [id, settings] : extensions) offered.raw(id, settings);
  if (!extensions.empty()) capabilities.raw("extensions", offered.take());
  co_return Introduction{.capabilities = capabilities.take(),
                         .server_info = gateway_info(),
                         .instructions = instructions.empty() ? "" : json::quote(instructions)};
}

}  // namespace mcpgate::methods
