#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "mcp/json/document.hpp"

// What differs between hosts' hooks: how an event reads, and how an answer is written. hook_tools.hpp has their tools.
namespace mcpgate::cli {

enum class HookHost : std::uint8_t { claude_code, codex, cursor, gemini, vscode };
// As in `mcpgate hook NAME`.
std::string_view name_of(HookHost host);

struct HookEvent {
  enum class Kind : std::uint8_t { other, start, prompt, call, own_prompt, result, failure, batch, turn_end, end };

  HookHost host = HookHost::claude_code;
  Kind kind = Kind::other;
  json::Value written;
  std::string session;
  std::string cwd;
  std::string project;  // if the host says

  // Of a call or its result.
  std::string tool;
  std::string call_id;
  json::Document input;
  json::Value response;
  std::string mcp_tool;  // ends with the tool's own name; empty unless it is a server's

  // `host` is the one that the hook was installed for. Cursor and VS Code also run those of Claude Code.
  static HookEvent read(HookHost host, json::Value written);
  // A failure must block what comes next.
  [[nodiscard]] bool guards() const { return kind == Kind::prompt || kind == Kind::call; }
  // Whether the host would put a question of ours to a person now.
  [[nodiscard]] bool can_ask() const;
};

struct HookAnswer {
  // `pass` leaves the call to the host's own permissions, and `allow` skips its prompt.
  enum class Decision : std::uint8_t { pass, allow, ask, deny };
  Decision decision = Decision::pass;
  std::string for_model;
  std::string for_person;

  // What to print; perhaps nothing.
  [[nodiscard]] std::string text(const HookEvent& event) const;
};

}  // namespace mcpgate::cli
