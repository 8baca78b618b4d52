#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/rules/lint.hpp"
#include "policy/rules/schema_place.hpp"

namespace mcpgate::policy {
namespace {

bool says_what_it_holds(json::Value schema) {
  if (schema["enum"] || schema["const"] || schema["properties"]) return true;
  const json::Value others = schema["additionalProperties"];
  if (others.size() > 0 || (others.is_boolean() && !others.is_true())) return true;
  return schema["type"] && schema["type"].string() != "object";
}

// Why `auto` cannot tell what the tool's arguments mean, or nothing.
std::string looseness(const Tool& tool) {
  const SchemaPlace arguments(tool.definition["inputSchema"]);
  const bool takes_anything =
      arguments.declared_names().empty() && tool.definition["inputSchema"]["additionalProperties"].is_true();
  if (takes_anything || std::ranges::none_of(arguments.schemas(), says_what_it_holds)) return "it takes any arguments";
  for (const std::string_view name : arguments.declared_names()) {
    const SchemaPlace argument = arguments.child(name);
    if (std::ranges::none_of(argument.schemas(), says_what_it_holds)) return json::quote(name) + " may hold anything";
  }
  return {};
}

bool has_exact_version(std::string_view package) {
  const std::size_t at = package.rfind('@');
  if (at == std::string_view::npos || at == 0) return false;
  const std::string_view version = package.substr(at + 1);
  const auto numbers = text::split(version.substr(0, version.find_first_of("-+")), ".");
  return numbers.size() == 3 && std::ranges::all_of(numbers, [](std::string_view number) {
           return number.find_first_not_of("0123456789") == std::string_view::npos;
         });
}

bool may_change(std::string_view package) {
  const bool is_local = package.starts_with('.') || package.starts_with('/') || package.starts_with("file:");
  return !is_local && !has_exact_version(package);
}

}  // namespace

std::vector<Warning> lint_server(const KnownServer& server) {
  std::vector<Warning> warnings;
  if (!server.listed) return warnings;
  const std::string label = "server " + json::quote(server.name);

  std::vector<std::string_view> names;
  for (const auto& [name, why] : server.withheld) {
    names.push_back(name);
    warnings.push_back({"withheld_tool", fmt::format("{}: {} is withheld: {}", label, json::quote(name), why)});
  }
  for (const auto& tool : server.tools) names.push_back(tool->name);
  std::set<std::string_view> configured;
  for (const Toolset& toolset : server.toolsets) {
    for (const auto& [name, setting] : toolset.configs) {
      if (!setting.under_other_name) configured.insert(name);
    }
  }
  for (const std::string_view name : configured) {
    if (std::ranges::find(names, name) != names.end()) continue;
    warnings.push_back({"unknown_config", fmt::format("{}: the configs entry {} names no tool{}", label,
                                                      json::quote(name), mcp::spelling_hint(name, names))});
  }

  for (const auto& tool : server.tools) {
    const auto judged_by_auto = [&](const Toolset& toolset) { return is_automatic(toolset.setting(tool->name)); };
    const std::string why = std::ranges::any_of(server.toolsets, judged_by_auto) ? looseness(*tool) : "";
    if (why.empty()) continue;
    warnings.push_back({"loose_schema", fmt::format("{}: the schema of {} is too loose for auto to judge: {}", label,
                                                    json::quote(tool->name), why)});
  }
  return warnings;
}

std::string unversioned_package(std::string_view command, std::span<const std::string> args) {
  if (!text::listed("npx npx.cmd bunx pnpx", text::base_name(command))) return {};
  bool packages_are_named = false;
  for (std::size_t index = 0; index < args.size(); ++index) {
    const std::string& arg = args[index];
    std::string package;
    if (text::listed("--no-install --no --offline", arg)) break;
    if (arg.starts_with("--package=")) {
      package = arg.substr(arg.find('=') + 1);
    } else if (text::listed("-p --package", arg) && index + 1 < args.size()) {
      package = args[++index];
    } else if (text::listed("--registry --cache --prefix --userconfig --loglevel -c --call", arg)) {
      ++index;
    } else if (!arg.starts_with('-')) {
      return !packages_are_named && may_change(arg) ? arg : "";
    }
    if (!package.empty() && may_change(package)) return package;
    packages_are_named = packages_are_named || !package.empty();
  }
  return {};
}

}  // namespace mcpgate::policy
