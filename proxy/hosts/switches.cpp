#include "proxy/hosts/switches.hpp"

#include <fmt/format.h>

#include "mcp/characters.hpp"

namespace mcpgate::hosts {
namespace {

template <typename Names>
void add_names(json::Value list, Names& names) {
  for (const json::Value name : list.elements()) names.insert(names.end(), std::string(name.string()));
}

// These files are only consulted, so one that cannot be read switches nothing off.
template <typename Use>
void consult(const std::filesystem::path& path, Use use) {
  if (const auto file = Settings::read(path)) use(file->root());
}

}  // namespace

Switches::Switches(const Settings& file, json::Value project, const std::filesystem::path& workspace) {
  add_names(project["disabledMcpServers"], servers_off_);
  if (file.path().filename() == ".mcp.json" || file.path().filename() == ".claude.json") {
    const Host claude = known_hosts().front();
    const bool is_shared = file.path().filename() == ".mcp.json";
    const auto read = [&](json::Value settings) {
      if (is_shared) add_names(settings["disabledMcpjsonServers"], servers_off_);
      add_names(settings["permissions"]["deny"], tools_off_);
    };
    consult(claude.hook_file, read);
    if (!workspace.empty()) {
      consult(workspace / ".claude/settings.json", read);
      consult(workspace / ".claude/settings.local.json", read);
    }
    if (is_shared) {
      consult(claude.server_files.front(), [&](json::Value state) {
        read(state["projects"][workspace.string()]);
        add_names(state["projects"][workspace.string()]["disabledMcpServers"], servers_off_);
      });
    }
  }
  read_gemini(file);
  for (const auto [name, enabled] : file.root()["tools"].members()) {
    if (enabled.raw() == "false") tools_off_.emplace(name);
  }
}

void Switches::read_gemini(const Settings& file) {
  const json::Value root = file.root();
  for (const json::Value list : {root["mcp"]["excluded"], root["excludeMCPServers"]}) add_names(list, servers_off_);
  for (const json::Value list : {root["mcp"]["allowed"], root["allowMCPServers"]}) {
    if (list.size() != 0) add_names(list, only_servers_.emplace());
  }
  if (file.path().filename() != "settings.json") return;
  consult(file.path().parent_path() / "mcp-server-enablement.json", [this](json::Value states) {
    for (const auto [name, state] : states.members()) {
      if (state["enabled"].raw() == "false") lower_case_off_.insert(mcp::lower(name));
    }
  });
}

void Switches::apply_to(Entry& entry) const {
  const json::Value written = entry.written;
  for (const std::string_view key : {"includeTools", "enabled_tools"}) {
    if (written[key].is_array()) add_names(written[key], entry.only_tools.emplace());
  }
  for (const std::string_view key : {"excludeTools", "disabled_tools", "disabledTools"})
    add_names(written[key], entry.tools_off);

  bool off = written["disabled"].is_true() || written["enabled"].raw() == "false" ||
             servers_off_.contains(entry.name) || lower_case_off_.contains(mcp::lower(entry.name)) ||
             (only_servers_ && !only_servers_->contains(entry.name)) || tools_off_.contains("mcp__" + entry.name) ||
             tools_off_.contains(entry.name + '*');
  for (const std::string& start : {fmt::format("mcp__{}__", entry.name), entry.name + '_'}) {
    for (auto name = tools_off_.lower_bound(start); name != tools_off_.end() && name->starts_with(start); ++name) {
      const std::string tool = name->substr(start.size());
      if (tool != "*") entry.tools_off.push_back(tool);
      off = off || tool == "*";
    }
  }
  entry.is_disabled = off;
  if (off) entry.why_left_out = "it is disabled";
}

}  // namespace mcpgate::hosts
