#include "fuzz/targets/common.hpp"
#include "mcp/json/writer.hpp"
#include "policy/secrets/scanner.hpp"
#include "proxy/config/references.hpp"
#include "proxy/hosts/hook_settings.hpp"
#include "proxy/hosts/server_list.hpp"
#include "proxy/hosts/step.hpp"

// An input is read as a host's file, JSON or TOML. It is imported, set up and put back, all in memory.
namespace mcpgate::fuzz {
namespace {

void check_imported_value(json::Value value) {
  static const policy::SecretScanner scanner;
  const auto pieces = config::split_references(value.string());
  require(pieces.has_value(), "an imported value can be expanded");
  for (const config::Piece& piece : *pieces)
    require(piece.kind != config::Piece::Kind::file, "a host's text never becomes a reference to a file");
  for (const policy::SecretMatch& match : scanner.find(value.string()))
    require(match.kind != "github_token", "no credential is imported");
}

void check_import(const hosts::Settings& file, const std::vector<hosts::Entry>& entries) {
  hosts::ServerList list(hosts::Values::into_variables(file.text()), "auto");
  for (const hosts::Entry& entry : entries) {
    const auto added = list.add(entry);
    require(added || !added.error().empty(), "an entry that is left out says why");
  }
  const json::Document written = reread(list.json());
  require(written["mcp_servers"].size() == list.names().size(), "each imported server is named");
  for (const json::Value server : written["mcp_servers"].elements()) {
    for (const char* key : {"url", "command", "cwd"}) check_imported_value(server[key]);
    for (const json::Value argument : server["args"].elements()) check_imported_value(argument);
    for (const json::Member member : server[server["env"] ? "env" : "headers"].members())
      check_imported_value(member.value);
  }
}

void check_step(const hosts::Settings& file, const hosts::Host& host, const std::vector<hosts::Edit>& edits,
                const std::vector<const hosts::Entry*>& bridged) {
  hosts::Settings changed = file;
  const auto step = hosts::Step::take(changed, host, edits, bridged);
  require(step.has_value() || file.is_toml(), "JSON can always be edited");
  if (!step) return;
  require(step->bridged.size() == bridged.size(), "each entry is still there");
  const hosts::Step saved = hosts::Step::from_json(reread(step->json()).root());
  const auto undone = saved.undone(changed, host);
  require(undone && undone->text() == file.text(), "undoing gives back the same bytes");
}

void check_host_file(const hosts::Settings& file) {
  // An input may name no folder that exists.
  const auto is_made_up = [](json::Member project) { return project.key == "/no/such/project"; };
  if (!std::ranges::all_of(file.root()["projects"].members(), is_made_up)) return;
  const hosts::Host host = hosts::host_for_file(file.path(), file.root());
  const std::vector<hosts::Entry> entries = entries_in(file, host);
  check_import(file, entries);

  std::vector<hosts::Edit> edits;
  std::vector<const hosts::Entry*> bridged;
  for (const hosts::Entry& entry : entries) {
    // Only `import` reads a file with nothing around its servers, or with several lists.
    if (!entry.why_left_out.empty() || entry.path.size() == 1 || host.lists.size() > 1) continue;
    bridged.push_back(&entry);
    std::ranges::move(edits_to_launch(entry, host, {"/bin/mcpgate", "stdio", "--server", "a"}),
                      std::back_inserter(edits));
  }
  if (!bridged.empty()) check_step(file, host, edits, bridged);

  const json::Document addition = reread(file.is_toml() ? R"({"hooks": {"state": {"a.json:0": {"trusted_hash": "1"}}}})"
                                                        : hosts::hook_settings("gemini", "/bin/mcpgate hook gemini"));
  if (!file.text().contains("mcpgate")) check_step(file, host, hosts::edits_to_merge(file.root(), addition.root()), {});
}

}  // namespace

void check_hosts(std::string_view input) {
  for (const std::string_view name : {"/no/such/folder/mcp.json", "/no/such/folder/config.toml"}) {
    const auto file = hosts::Settings::parse(name, std::string(input));
    if (file) check_host_file(*file);
    require(file || file.error().starts_with(name), "an error names its file");
  }
}

}  // namespace mcpgate::fuzz
