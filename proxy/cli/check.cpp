#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <map>
#include <set>

#include "mcp/json/writer.hpp"
#include "policy/auto/declared_tools.hpp"
#include "policy/rules/rule_set.hpp"
#include "policy/secrets/scanner.hpp"
#include "proxy/cli/check_callers.hpp"
#include "proxy/cli/check_listing.hpp"
#include "proxy/cli/config_options.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/servers/names.hpp"
#include "transport/http_server.hpp"
#include "transport/tls.hpp"

namespace mcpgate::cli {
namespace {

struct ToolRow {
  std::string agent;
  std::string server;
  std::string name;
  std::string combined_name;  // on /mcp
  policy::ToolSetting setting;
  policy::ShownEffects effects;
  std::vector<std::string> rules;
};

void add_rules(const policy::Selection<policy::Rule>& rules, ToolRow& row) {
  for (const auto selected = rules.for_tool(row.server, row.name); const policy::Rule* rule : *selected) {
    if (policy::selects(rule->selectors.agents, row.agent)) row.rules.push_back(rule->id);
  }
}

std::vector<ToolRow> tool_rows(const config::Config& config, const std::vector<ListedServer>& servers) {
  std::vector<ToolRow> rows;
  for (const auto& agent : config.agents) {
    for (const config::AgentServer& entry : agent->servers) {
      const auto server =
          std::ranges::find_if(servers, [&](const ListedServer& one) { return one.known.name == entry.server->name; });
      for (const auto& tool : server->known.tools) {
        ToolRow& row = rows.emplace_back(agent->name, entry.server->name, tool->name,
                                         servers::combined_name(entry, tool->name), entry.toolset.setting(tool->name));
        row.effects = policy::effects_of_tool(*tool->profile, config.policy.automatic, row.server);
        add_rules(*config.policy.rules, row);
        add_rules(config.policy.rules->marking(), row);
      }
    }
  }
  return rows;
}

void lint_names(const std::vector<ToolRow>& rows, std::vector<policy::Warning>& warnings) {
  std::map<std::pair<std::string_view, std::string_view>, const ToolRow*> taken;
  for (const ToolRow& row : rows) {
    if (!row.setting.enabled) continue;
    const std::string start =
        fmt::format("agent {}: on /mcp, {}", json::quote(row.agent), json::quote(row.combined_name));
    if (const auto [other, is_new] = taken.try_emplace({row.agent, row.combined_name}, &row); !is_new) {
      warnings.push_back(
          {"ambiguous_name", fmt::format(R"({} names tools of both {} and {}; rename one under "aliases")", start,
                                         json::quote(other->second->server), json::quote(row.server))});
    }
    if (row.combined_name.size() > servers::longest_combined_name) {
      warnings.push_back(
          {"long_name", fmt::format(R"({} is over {} characters, which some hosts refuse; shorten it under "aliases")",
                                    start, servers::longest_combined_name)});
    }
  }
}

std::vector<policy::Warning> lint(const config::Config& config, const std::vector<ListedServer>& servers,
                                  const std::vector<ToolRow>& rows) {
  std::vector<policy::KnownServer> known;
  known.reserve(servers.size());
  for (const ListedServer& server : servers) known.push_back(server.known);
  if (policy::KnownServer host = host_tools(config); !host.tools.empty()) known.push_back(std::move(host));
  std::vector<policy::Warning> warnings;
  for (std::size_t index = 0; index < servers.size(); ++index) {
    const config::Server& definition = *config.servers[index];
    const std::string label = "server " + json::quote(definition.name);
    if (const std::string package = policy::unversioned_package(definition.command, definition.args);
        !package.empty()) {
      warnings.push_back(
          {"unversioned_package",
           fmt::format("{}: {} has no exact version, so any start may run new code", label, json::quote(package))});
    }
    if (const auto& report = servers[index].sandbox) {
      if (!report->warning.empty()) warnings.push_back({"unconfined_server", label + " " + report->warning});
      if (!report->obstacle.empty() && servers[index].error.empty())
        warnings.push_back({"sandbox_unavailable", label + " " + report->obstacle});
    }
    std::ranges::move(policy::lint_server(known[index]), std::back_inserter(warnings));
  }
  lint_names(rows, warnings);
  for (policy::Warning& warning : warnings) warning.message = config.policy.secrets->mask(warning.message);
  // Rules expand no secret, and masking would take `rule "no-secrets": "x"` for one.
  const std::vector<policy::Warning> of_rules = policy::lint_rules(config.policy, known);
  warnings.insert(warnings.begin(), of_rules.begin(), of_rules.end());
  std::ranges::move(lint_callers(config), std::back_inserter(warnings));
  return warnings;
}

struct Findings {
  std::vector<std::string> errors;
  std::vector<policy::Warning> warnings;
  std::vector<ToolRow> tools;
  std::vector<ListedServer> servers;
};

std::string servers_json(const std::vector<ListedServer>& servers) {
  json::Array rows;
  for (const ListedServer& server : servers) {
    rows.raw(json::Object()
                 .string("name", server.known.name)
                 .raw("sandbox", server.sandbox ? server.sandbox->json() : "null")
                 .take());
  }
  return rows.take();
}

void print_sandboxes(const std::vector<ListedServer>& servers) {
  for (const ListedServer& server : servers) {
    if (!server.sandbox) continue;
    fmt::print("sandbox of {}: {}\n", printable(json::quote(server.known.name)), server.sandbox->summary());
    for (const std::string& line : server.sandbox->holds) fmt::print("  holds: {}\n", printable(line));
    for (const std::string& line : server.sandbox->does_not_hold) fmt::print("  open: {}\n", printable(line));
    for (const sandbox::Refusal& refusal : server.sandbox->refused)
      fmt::print("  it {}\n", printable(refusal.sentence()));
  }
}

std::string json_of(const Findings& findings, bool passed) {
  json::Array warnings;
  for (const auto& [code, message] : findings.warnings)
    warnings.raw(json::Object().string("code", code).string("message", message).take());
  json::Array tools;
  for (const ToolRow& row : findings.tools) {
    tools.raw(json::Object()
                  .string("agent", row.agent)
                  .string("server", row.server)
                  .string("name", row.name)
                  .boolean("enabled", row.setting.enabled)
                  .string("policy", name_of(row.setting.policy))
                  .raw("effects", json::string_array(row.effects.names))
                  .boolean("effects_declared", row.effects.declared)
                  .raw("rules", json::string_array(row.rules))
                  .take());
  }
  const auto report = json::Document::trusted(json::Object()
                                                  .boolean("ok", passed)
                                                  .raw("errors", json::string_array(findings.errors))
                                                  .raw("warnings", warnings.take())
                                                  .raw("tools", tools.take())
                                                  .raw("servers", servers_json(findings.servers))
                                                  .take());
  return printable_json(report.root());
}

// Once for each tool, however many agents have it.
void print_effects(const std::vector<ToolRow>& rows) {
  Table table({"SERVER", "TOOL", "EFFECTS", "SOURCE"});
  std::set<std::pair<std::string_view, std::string_view>> shown;
  for (const ToolRow& row : rows) {
    if (!shown.emplace(row.server, row.name).second) continue;
    table.add({row.server, shortened(row.name, 128), fmt::format("{}", fmt::join(row.effects.names, ", ")),
               row.effects.declared ? "auto.tools" : "guessed"});
  }
  if (!table.empty()) fmt::print("{}\n", table.text());
}

void print_text(const Findings& findings, const config::Config& config) {
  Table table({"AGENT", "SERVER", "TOOL", "POLICY", "RULES"});
  for (const ToolRow& row : findings.tools) {
    table.add({row.agent, row.server, shortened(row.name, 128),
               std::string(row.setting.enabled ? name_of(row.setting.policy) : "disabled"),
               shortened(fmt::format("{}", fmt::join(row.rules, ", ")), 100)});
  }
  if (!table.empty()) fmt::print("{}\n", table.text());
  print_effects(findings.tools);
  print_sandboxes(findings.servers);
  for (const auto& [code, message] : findings.warnings) fmt::print("warning: {} [{}]\n", printable(message), code);
  std::fflush(stdout);
  for (const std::string& error : findings.errors) fmt::print(stderr, "error: {}\n", printable(error));
  fmt::print("{} is valid. Servers: {}, unreachable: {}, rules: {}, warnings: {}.\n", printable(config.file.string()),
             config.servers.size(), findings.errors.size(),
             config.policy.rules->all().size() + config.policy.rules->marking().all().size(), findings.warnings.size());
}

class Check final : public Command {
  Options options() override {
    return {config_.file_option(),
            config_.data_option(),
            {"--offline", "Start and contact no server, and need no secret or certificate", &offline_},
            {"--strict", "Fail on warnings too", &strict_},
            {"--json", "Print one JSON object", &as_json_}};
  }

  Exit run() override {
    config_.without_secrets = config_.offline = offline_;
    auto config = config::load(config_.source());
    if (config && config->tls.on_listener() && !offline_) {
      const auto loaded = transport::server_context({config->tls.certificate_file, config->tls.key_file});
      if (!loaded) config = std::unexpected(std::vector{"gateway.tls: " + loaded.error()});
    }
    if (!config) {
      for (const std::string& error : config.error()) fmt::print(stderr, "{}\n", printable(error));
      if (as_json_) fmt::print("{}\n", json_of({.errors = config.error()}, false));
      return Exit::usage;
    }
    note_unresolved(*config);
    // A server's error quotes what it said, so the log would only repeat that.
    spdlog::set_level(spdlog::level::err);
    const std::vector<ListedServer> servers = list_servers(*config, offline_);
    Findings findings{.tools = tool_rows(*config, servers), .servers = servers};
    findings.warnings = lint(*config, servers, findings.tools);
    const policy::SecretScanner& secrets = *config->policy.secrets;
    for (const ListedServer& server : servers) {
      if (server.error.empty()) continue;
      findings.errors.push_back(
          secrets.mask(fmt::format("cannot list server {}: {}", json::quote(server.known.name), server.error)));
    }

    const bool passed = findings.errors.empty() && (!strict_ || findings.warnings.empty());
    as_json_ ? fmt::print("{}\n", json_of(findings, passed)) : print_text(findings, *config);
    return passed ? Exit::done : Exit::failed;
  }

  ConfigOptions config_;
  bool offline_ = false;
  bool strict_ = false;
  bool as_json_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace mcpgate::cli
