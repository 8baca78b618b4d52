#include "proxy/hosts/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/hosts/hook_settings.hpp"

namespace mcpgate::hosts {
namespace {

namespace fs = std::filesystem;
using State = Plan::Server::State;

std::string server_of_bridge(const Entry& entry) {
  const auto option = std::ranges::find(entry.command, "--server");
  return option < entry.command.end() - 1 ? *(option + 1) : "";
}

class Planner {
 public:
  Planner(Plan& plan, const Wiring& wiring, ServerList& list)
      : plan_(plan), host_(plan.host), wiring_(wiring), list_(list) {}

  void move_servers(const fs::path& path, bool may_change) {
    Plan::Change* change = open(path);
    if (change == nullptr) return;
    const Settings before = change->file;
    const std::vector<Entry> entries = entries_in(before, host_);
    // Nothing joins the gateway from a file that then cannot be changed.
    ServerList with_these = list_;
    std::vector<Plan::Server> servers;
    std::vector<Edit> edits;
    std::vector<const Entry*> bridged;
    for (const Entry& entry : entries) {
      const Plan::Server& server = servers.emplace_back(place(entry, path, may_change, with_these));
      if (server.state != State::moving) continue;
      bridged.push_back(&entry);
      std::ranges::move(edits_to_launch(entry, host_, bridge_command(entry, server.detail)), std::back_inserter(edits));
    }
    if (!edits.empty() && !take_step(*change, edits, bridged)) return;
    list_ = std::move(with_these);
    std::ranges::move(servers, std::back_inserter(plan_.servers));
  }

  void install_hook() {
    plan_.hook = Plan::Hook::failed;
    Plan::Change* change = open(host_.hook_file);
    if (change == nullptr) return;
    const std::string command = shell_command(with_options({wiring_.program, "hook", std::string(host_.name)}));
    const json::Document wanted = json::Document::trusted(hook_settings(host_.name, command));
    const Settings before = change->file;
    const json::Value events = before.root()["hooks"];
    const auto has_hook = [&](std::string_view event) {
      return std::ranges::any_of(events[event].elements(), runs_hook);
    };
    std::vector<Edit> edits = edits_to_merge(before.root(), wanted.root());
    std::erase_if(edits, [&](const Edit& edit) { return edit.path.size() > 1 && has_hook(edit.path[1]); });
    const auto is_covered = [&](const json::Member& event) {
      return has_hook(event.key) || std::ranges::any_of(edits, [&](const Edit& edit) {
               return edit.path[0] == "hooks" && (edit.path.size() == 1 || edit.path[1] == event.key);
             });
    };
    if (!std::ranges::all_of(wanted["hooks"].members(), is_covered))
      return fault(host_.hook_file, R"(its "hooks" is not an object of lists)");
    if (!edits.empty() && !take_step(*change, edits)) return;
    plan_.hook = edits.empty() ? Plan::Hook::installed : Plan::Hook::installing;
    if (before.root()["disableAllHooks"].is_true() || before.root()["hooksConfig"]["enabled"].raw() == "false")
      plan_.faults.push_back(host_.hook_file.string() +
                             ": it switches all hooks off, so the host's own tools are not checked");
    if (host_.name == "codex") trust_hook(json::Document::trusted(codex_hook_trust(change->file, command)).root());
  }

 private:
  // Null if it cannot be read. A pointer is good until the next call.
  Plan::Change* open(const fs::path& path) {
    const auto is_it = [&](const Plan::Change& change) { return change.file.path() == path; };
    if (const auto known = std::ranges::find_if(plan_.changes, is_it); known != plan_.changes.end()) return &*known;
    std::error_code missing;
    auto file =
        fs::is_other(path, missing) ? std::unexpected(path.string() + ": it is no regular file") : Settings::read(path);
    if (file) return &plan_.changes.emplace_back(Plan::Change{file->text(), *file});
    note(file.error() + "; the file is left alone");
    return nullptr;
  }

  void note(const std::string& fault) {
    if (std::ranges::count(plan_.faults, fault) == 0) plan_.faults.push_back(fault);
  }
  void fault(const fs::path& path, std::string_view cause) {
    note(fmt::format("{}: {}; the file is left alone", path.string(), cause));
  }

  bool take_step(Plan::Change& change, const std::vector<Edit>& edits, const std::vector<const Entry*>& bridged = {}) {
    if (const std::string obstacle = obstacle_to_writing(change.file.path()); !obstacle.empty()) {
      fault(change.file.path(), obstacle);
      return false;
    }
    auto step = Step::take(change.file, host_, edits, bridged);
    if (step) change.steps.push_back(*step);
    if (!step) note(step.error() + "; the file is left alone");
    return step.has_value();
  }

  static Plan::Server place(const Entry& entry, const fs::path& file, bool may_change, ServerList& list) {
    Plan::Server server{.name = entry.name, .file = file, .is_disabled = entry.is_disabled};
    if (entry.is_bridge) {
      server.state = State::behind;
      server.detail = server_of_bridge(entry);
    } else if (!may_change && entry.why_left_out.empty()) {
      server.detail = "it is in a file of the project, which only `mcpgate setup --project-files` changes";
    } else if (const auto name = list.add(entry)) {
      server.state = State::moving;
      server.detail = *name;
    } else {
      server.detail = name.error();
    }
    return server;
  }

  [[nodiscard]] std::vector<std::string> with_options(std::vector<std::string> command) const {
    command.insert(command.end(), wiring_.options.begin(), wiring_.options.end());
    return command;
  }

  [[nodiscard]] std::vector<std::string> bridge_command(const Entry& entry, const std::string& server) const {
    std::vector<std::string> command = with_options({wiring_.program, "stdio", "--server", server});
    // These editors start a user's own servers in the home folder.
    if ((host_.name == "cursor" || host_.name == "vscode") && entry.workspace.empty() &&
        entry.written.raw().contains("${workspace"))
      command.insert(command.end(), {"--project", "${workspaceFolder}"});
    return command;
  }

  void trust_hook(json::Value trust) {
    if (trust["hooks"]["state"].size() == 0) return;
    Plan::Change* change = open(host_.server_files.front());
    std::vector<Edit> edits;
    if (change != nullptr) edits = edits_to_merge(change->file.root(), trust);
    if (change != nullptr && !edits.empty() && take_step(*change, edits)) plan_.hook = Plan::Hook::installing;
    const auto is_trusted = [&](const json::Member& hook) {
      const json::Value state = change->file.root()["hooks"]["state"][hook.key];
      return state["trusted_hash"].string() == hook.value["trusted_hash"].string() && state["enabled"].raw() != "false";
    };
    if (change == nullptr || !std::ranges::all_of(trust["hooks"]["state"].members(), is_trusted))
      note(host_.hook_file.string() + ": Codex passes over the hook until you trust and enable it under /hooks");
  }

  Plan& plan_;
  const Host& host_;
  const Wiring& wiring_;
  ServerList& list_;
};

}  // namespace

Plan Plan::make(Host host, const Wiring& wiring, ServerList& list) {
  Plan plan{.host = std::move(host)};
  Planner planner(plan, wiring, list);
  for (const fs::path& file : plan.host.server_files) planner.move_servers(file, true);
  for (const std::string_view file : plan.host.project_files) {
    if (!wiring.project.empty() && std::ranges::count(plan.host.server_files, wiring.project / file) == 0)
      planner.move_servers(wiring.project / file, wiring.changes_project);
  }
  if (!plan.host.hook_file.empty()) planner.install_hook();
  std::erase_if(plan.changes, [](const Change& change) { return change.steps.empty(); });
  return plan;
}

}  // namespace mcpgate::hosts
