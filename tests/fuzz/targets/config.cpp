#include "fuzz/targets/common.hpp"
#include "mcp/json/writer.hpp"
#include "policy/builtin_tools.hpp"
#include "policy/rules/parse.hpp"
#include "policy/secrets/scanner.hpp"
#include "proxy/config/load.hpp"
#include "proxy/config/references.hpp"
#include "proxy/config/source_file.hpp"
#include "support/scratch_home.hpp"

// An input is read as a config file.
namespace mcpgate::fuzz {
namespace {

constexpr std::string_view secret_in_variable = "Vq7mZt2LxW9cRb4NhK8sYd3FgJ6pTe5A";
constexpr std::string_view secret_in_file = "Hn3kBw8QzU5rMc2XvS7jLf4DyG9tPa6E";

test::ScratchHome& home() {
  static test::ScratchHome folder;
  if (config::environment("FUZZ_TOKEN")) return folder;
  folder.set("FUZZ_TOKEN", std::string(secret_in_variable));
  folder.write("secret", secret_in_file);
  folder.write("team.json", R"([{"id": "team", "effect": "ask", "tools": ["push"]}])");
  return folder;
}

std::vector<config::Piece> references_in(json::Value value) {
  std::vector<config::Piece> references;
  for (const json::Node& node : nodes_of(value)) {
    for (const auto& piece :
         config::split_references(json::Value(&node).string()).value_or(std::vector<config::Piece>())) {
      if (piece.kind != config::Piece::Kind::literal) references.push_back(piece);
    }
  }
  return references;
}

// An input may name only the files and variables that were made for it.
bool stays_at_home(json::Value root) {
  const auto is_ours = [](const config::Piece& piece) {
    if (piece.kind == config::Piece::Kind::file) return !piece.text.contains('/');
    return piece.text == "FUZZ_TOKEN" || piece.text == "HOME" || !config::environment(std::string(piece.text));
  };
  return std::ranges::all_of(references_in(root), is_ours) &&
         std::ranges::all_of(root["gateway"]["rule_files"].elements(), [](json::Value name) {
           return name.string() == "team.json" || name.string() == "secret";
         });
}

void check_load(const std::filesystem::path& file, std::string_view input) {
  const auto loaded = config::load({.file = file});
  std::string shown;
  if (loaded) {
    shown = reread(loaded->stored_form).text();
    for (const auto& agent : loaded->agents) shown += reread(agent->definition).text();
  } else {
    require(!loaded.error().empty(), "a refusal says why");
    for (const std::string& error : loaded.error()) {
      require(error.starts_with(home().path.string()), "an error names its file");
      shown += error;
    }
  }
  for (const std::string_view secret : {secret_in_variable, secret_in_file})
    require(!shown.contains(secret) || input.contains(secret), "a secret is never stored or shown");
}

void check_rules(json::Value rules, json::Value arguments) {
  std::vector<json::Value> each(rules.elements().begin(), rules.elements().end());
  std::ranges::reverse(each);
  json::Array reversed;
  for (const json::Value rule : each) reversed.raw(json::canonical(rule));
  const auto outcome_under = [&](json::Value list) {
    static const auto scanner = std::make_shared<const policy::SecretScanner>();
    const policy::ParsedRules parsed = policy::parse_rules({&list, 1}, {});
    require(parsed.faults.empty() == (parsed.rules != nullptr), "rules load whole or not at all");
    const policy::Actor actor{.principal = "ci"};
    const policy::Decision decision = policy::decide({.rules = parsed.rules, .secrets = scanner},
                                                     {.name = "read",
                                                      .tool = policy::builtin_tool("read"),
                                                      .arguments = arguments,
                                                      .actor = &actor,
                                                      .setting = {.policy = policy::PermissionPolicy::always_allow},
                                                      .place = {.cwd = "/srv"}});
    return std::tuple(parsed.faults.empty(), decision.permission, decision.reason.code);
  };
  require(outcome_under(rules) == outcome_under(reread(reversed.take()).root()), "the order of rules does not matter");
}

}  // namespace

void check_config(std::string_view input) {
  const std::filesystem::path path = home().write("gateway.json", input);
  const auto file = config::SourceFile::read(path);
  if (!file) return require(file.error().starts_with(path.string()), "an error names its file");
  const json::Value root = file->document.root();
  if (!stays_at_home(root)) return;
  check_load(path, input);
  if (root["gateway"]["rules"].is_array()) {
    static const json::Document arguments = reread(R"({"file_path": "/srv/a/../b.txt"})");
    check_rules(root["gateway"]["rules"], arguments.root());
  }
}

}  // namespace mcpgate::fuzz
