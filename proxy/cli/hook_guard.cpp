#include "proxy/cli/hook_guard.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "policy/auto/shell/shell.hpp"
#include "proxy/cli/commands.hpp"
#include "transport/url.hpp"

namespace mcpgate::cli {
namespace {

// All other commands count as control, so a new one is safe until it is listed.
constexpr auto commands_that_only_read = std::to_array<std::string_view>(
    {"status", "check", "test", "eval", "replay", "suggest", "import", "approvals list", "approvals standing",
     "tools list", "tools diff", "keys list", "marks list", "audit tail", "audit query", "audit calls", "audit export",
     "audit verify", "audit key"});

// Without quotes and escapes, which can split a name, and also from inside strings, which another program may run.
std::string loose_words(std::string_view command) {
  std::string words;
  for (const char letter : command) {
    if (std::string_view("\"'\\").contains(letter)) continue;
    const bool separates = std::string_view(" \t\r\n;&|()[],`<>=").contains(letter);
    if (!separates || !words.ends_with(' ')) words += separates ? ' ' : letter;
  }
  return words;
}

// Also as npx takes it.
bool is_own_program(std::string_view word) {
  const std::string_view name = word.substr(word.rfind('/') + 1);
  return name == "mcpgate" || name.starts_with("mcpgate@") || (name.starts_with("mcpgate-") && name.ends_with(".tgz"));
}

std::string control_command_of(std::string_view first, std::string_view second) {
  if (second == "--help" || second == "-h") return {};
  const std::string both = std::string(first).append(" ").append(second);
  for (const CommandRow& row : command_table()) {
    const bool is_it =
        row.create != nullptr ? row.name == first || row.name == both : row.name == first && second.contains('$');
    if (is_it && std::ranges::count(commands_that_only_read, row.name) == 0) return std::string(row.name);
  }
  return {};
}

// As in a search, or a commit's message.
bool only_mentions(json::Value input, std::string_view cwd) {
  if (input["syntax"]) return false;
  policy::Analysis analysis;
  policy::analyse_shell(input["command"].string(), {}, {.local = true, .cwd = cwd, .extra_workspace = cwd}, analysis);
  return std::ranges::all_of(analysis.findings, [](const policy::Finding& finding) {
    return finding.risk <= policy::Risk::contained && finding.invoked.empty() && !finding.command.contains("mcpgate");
  });
}

}  // namespace

std::string control_command_in(json::Value input, std::string_view cwd) {
  const std::string text = loose_words(input["command"].string());
  if (!text.contains("mcpgate")) return {};
  std::vector<std::string_view> words = transport::split(text, ' ');
  words.resize(words.size() + 3);
  // Once the program is named, a variable may stand for it.
  bool is_named = false;
  for (std::size_t at = 0; at + 3 < words.size(); ++at) {
    const bool is_own = is_own_program(words[at]);
    is_named = is_named || is_own;
    if (!is_own && !(is_named && words[at].starts_with('$'))) continue;
    const std::size_t next = at + (words[at + 1] == "--" ? 2 : 1);
    const std::string command = control_command_of(words[next], words[next + 1]);
    if (!command.empty()) return only_mentions(input, cwd) ? "" : "mcpgate " + command;
  }
  return {};
}

}  // namespace mcpgate::cli
