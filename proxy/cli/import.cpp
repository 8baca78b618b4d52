#include <fmt/format.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"
#include "proxy/cli/command.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/config/tools_reader.hpp"
#include "proxy/hosts/server_list.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::cli {
namespace {

// Each server keeps its name in the host, and so its tools keep theirs.
std::string host_entries(const hosts::ServerList& servers, const hosts::Host& host) {
  const std::string program = json::quote(transport::own_program().string());
  const std::string key = host.lists.empty() || host.lists.front().empty() ? "mcpServers" : host.lists.front().back();
  std::string_view form = R"(    {0}: {{"type": "stdio", "command": {1}, "args": ["stdio", "--server", {0}]}})";
  if (key == "mcp") form = R"(    {0}: {{"type": "local", "command": [{1}, "stdio", "--server", {0}]}})";
  if (key == "mcp_servers") form = R"(  mcp_servers.{0} = {{ command = {1}, args = ["stdio", "--server", {0}] }})";
  std::vector<std::string> entries;
  entries.reserve(servers.names().size());
  for (const std::string& server : servers.names())
    entries.push_back(printable(fmt::format(fmt::runtime(form), json::quote(server), program)));
  if (key == "mcp_servers") return fmt::format("{}\n", fmt::join(entries, "\n"));
  return fmt::format("  \"{}\": {{\n{}\n  }}\n", key, fmt::join(entries, ",\n"));
}

void print_next_steps(const hosts::ServerList& servers, const hosts::Host& host) {
  if (!servers.variables().empty()) fmt::print(stderr, "\nExport these where the gateway runs:\n");
  for (const auto& [name, origin] : servers.variables())
    fmt::print(stderr, "  export {}=...  # {}\n", name, printable(origin));
  fmt::print(
      stderr,
      "\nStart the gateway with `mcpgate serve --config FILE`, and give the host this in place of its servers:\n{}"
      "A host that speaks HTTP can use http://127.0.0.1:8787/mcp/NAME instead, with the header\n"
      "\"Authorization: Bearer KEY\"; the key is agent.key in the gateway's data folder.\n",
      host_entries(servers, host));
}

class Import final : public Command {
  Options options() override {
    return {{"FILE", "A host's MCP settings, in JSON or Codex's TOML", &file_, true},
            {"--policy", "For every tool: always_ask (the default), auto or always_allow", &policy_}};
  }

  Exit run() override {
    if (std::ranges::count(config::policy_names, policy_) == 0) {
      throw UsageError("--policy: unknown policy" + mcp::spelling_hint(policy_, config::policy_names));
    }
    if (std::error_code missing;
        std::filesystem::status(file_, missing).type() == std::filesystem::file_type::not_found)
      throw UsageError(file_ + ": " + missing.message());
    const hosts::Settings file = or_fail<UsageError>(hosts::Settings::read(file_));
    const hosts::Host host = hosts::host_for_file(file.path(), file.root());
    hosts::ServerList servers(hosts::Values::into_variables(file.text()), policy_);
    for (const hosts::Entry& entry : entries_in(file, host)) {
      if (const auto added = servers.add(entry); !added)
        fmt::print(stderr, "Note: {} is left out: {}.\n", printable(entry.name), printable(added.error()));
    }
    for (const std::string& note : servers.notes()) fmt::print(stderr, "Note: {}.\n", printable(note));
    if (servers.names().empty()) {
      throw UsageError(file_ + (file.text().empty()
                                    ? ": the file is empty"
                                    : R"(: no server to import under "mcpServers", "servers" or the like)"));
    }
    const std::string config = json::Object().string("name", "Imported").merge(servers.json()).take();
    fmt::print("{}\n", indented_json(json::Document::trusted(config).root()));
    std::fflush(stdout);
    print_next_steps(servers, host);
    return Exit::done;
  }

  std::string file_;
  std::string policy_ = "always_ask";
};

}  // namespace

std::unique_ptr<Command> import_command() { return std::make_unique<Import>(); }

}  // namespace mcpgate::cli
