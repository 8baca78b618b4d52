#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "proxy/config/agent_reader.hpp"
#include "proxy/config/expander.hpp"
#include "proxy/config/sandbox_reader.hpp"

namespace mcpgate::config {

StringMap read_headers(Reader& reader, Expander& expander, json::Value object);
// `command`, `args` and `env`.
void read_program(Reader& reader, Expander& expander, Fields& fields, Server& server);

// The servers of all agents in a config file, each of them once.
class FileServers final : public ServerSource {
 public:
  FileServers(Reader& reader, Expander& expander, SandboxReader& sandboxes)
      : reader_(reader), expander_(expander), sandboxes_(sandboxes) {}

  DeclaredServer read(json::Value entry) override;
  // Servers that one agent lists side by side stay apart, however alike: only later agents' entries join them.
  void finish_agent();
  [[nodiscard]] const std::vector<std::shared_ptr<const Server>>& all() const { return servers_; }

 private:
  std::shared_ptr<const Server> identify(Server server, json::Value entry);

  Reader& reader_;
  Expander& expander_;
  SandboxReader& sandboxes_;
  std::vector<std::shared_ptr<const Server>> servers_;
  std::multimap<std::string, std::shared_ptr<const Server>> of_earlier_agents_;  // by URL or command line
  std::map<std::string, std::shared_ptr<const Server>> by_any_name_;
};

}  // namespace mcpgate::config
