#include <fmt/format.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"
#include "proxy/cli/command.hpp"
#include "proxy/cli/import_servers.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/config/tools_reader.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::cli {
namespace {

// Each server keeps its name in the host, and so its tools keep theirs.
std::string host_entries(const Imported& imported) {
  const std::string program = json::quote(transport::own_program().string());
  std::vector<std::string> entries;
  entries.reserve(imported.servers.size());
  for (const std::string& server : imported.servers) {
    entries.push_back(
        printable(fmt::format(R"(    {0}: {{"type": "stdio", "command": {1}, "args": ["stdio", "--server", {0}]}})",
                              json::quote(server), program)));
  }
  return fmt::format("  \"{}\": {{\n{}\n  }}\n", imported.host_key, fmt::join(entries, ",\n"));
}

void print_next_steps(const Imported& imported) {
  if (!imported.variables.empty()) fmt::print(stderr, "\nExport these where the gateway runs:\n");
  for (const auto& [name, origin] : imported.variables)
    fmt::print(stderr, "  export {}=...  # {}\n", name, printable(origin));
  fmt::print(
      stderr,
      "\nStart the gateway with `mcpgate serve --config FILE`, and give the host this in place of its servers:\n{}"
      "A host that speaks HTTP can use http://127.0.0.1:8787/mcp/NAME instead, with the header\n"
      "\"Authorization: Bearer KEY\"; the key is agent.key in the gateway's data folder.\n",
      host_entries(imported));
}

class Import final : public Command {
  Options options() override {
    return {{"FILE", "The MCP settings of Claude Code, Claude Desktop, Cursor or VS Code", &file_, true},
            {"--policy", "For every tool: always_ask (the default), auto or always_allow", &policy_}};
  }

  Exit run() override {
    if (std::ranges::count(config::policy_names, policy_) == 0) {
      throw UsageError("--policy: unknown policy" + mcp::spelling_hint(policy_, config::policy_names));
    }
    const Imported imported = import_servers(or_fail<UsageError>(config::SourceFile::read(file_)), policy_);
    for (const std::string& note : imported.notes) fmt::print(stderr, "Note: {}.\n", printable(note));
    if (imported.servers.empty()) throw UsageError(file_ + R"(: no server to import under "mcpServers" or "servers")");
    fmt::print("{}\n", indented_json(json::Document::trusted(imported.config).root()));
    std::fflush(stdout);
    print_next_steps(imported);
    return Exit::done;
  }

  std::string file_;
  std::string policy_ = "always_ask";
};

}  // namespace

std::unique_ptr<Command> import_command() { return std::make_unique<Import>(); }

}  // namespace mcpgate::cli
