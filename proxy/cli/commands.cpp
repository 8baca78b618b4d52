#include "proxy/cli/commands.hpp"

namespace mcpgate::cli {

// Each is defined in the file of its command or group.
using Factory = std::unique_ptr<Command>();
Factory setup_command, status_command, reload_command, console_command;
Factory serve_command;
Factory check_command, replay_command;
Factory eval_command, test_command, marks_list_command, marks_clear_command;
Factory hook_claude_code_command, hook_codex_command, hook_cursor_command, hook_gemini_command, hook_vscode_command;
Factory keys_create_command, keys_list_command, keys_revoke_command, login_command, logout_command;
Factory bundle_command;
Factory reseal_command;
Factory import_command, stdio_command, stop_command, resume_command, offboard_command;
Factory approvals_list_command, approvals_watch_command, approvals_allow_command, approvals_deny_command;
Factory approvals_standing_command, approvals_revoke_command;
Factory tools_list_command, tools_diff_command, tools_accept_command;
Factory audit_tail_command, audit_query_command, audit_export_command, audit_verify_command;
Factory audit_key_command, audit_checkpoint_command, audit_erase_command, audit_backup_command;
Factory audit_calls_command, suggest_command;
Factory store_move_command, store_restored_command;

std::vector<CommandRow> command_table() {
  return {
      {"setup", "Put this user's hosts and their servers behind one gateway, or undo that", setup_command},
      {"status", "Show the gateway, its servers, hosts and open asks, and what to do about faults", status_command},
      {"reload", "Put the config file in force, and print the outcome", reload_command},
      {"console", "Open the console, signed in", console_command},

      {"serve", "Run the gateway. SIGHUP reloads, SIGTERM drains", serve_command},
      {"check", "Validate a config, and list each tool with its policy", check_command},
      {"replay", "Show what a draft config would have decided differently", replay_command},
      {"suggest", "Draft rules for asks that are always allowed, and list unused tools and rules", suggest_command},
      {"import", "Turn a host's MCP settings into a gateway config", import_command},
      {"eval", "Decide recorded calls offline, one case a line", eval_command},
      {"test", "Check that a policy decides each case as it expects", test_command},
      {"bundle", "Sign rule files, for gateways to fetch from a URL", bundle_command},
      {"stdio", "Bridge a host that only launches commands to a running gateway", stdio_command},

      {"hook", "Put a host's own tools under the policy"},
      {"hook claude-code", "Answer one of Claude Code's hook events, or print its settings", hook_claude_code_command},
      {"hook codex", "The same for Codex", hook_codex_command},
      {"hook cursor", "The same for Cursor", hook_cursor_command},
      {"hook gemini", "The same for Gemini CLI", hook_gemini_command},
      {"hook vscode", "The same for VS Code", hook_vscode_command},

      {"approvals", "Answer calls that wait for a person"},
      {"approvals list", "Show the open asks", approvals_list_command},
      {"approvals watch", "Answer asks as they come", approvals_watch_command},
      {"approvals allow", "Allow one call", approvals_allow_command},
      {"approvals deny", "Deny one call", approvals_deny_command},
      {"approvals standing", "Show the standing approvals", approvals_standing_command},
      {"approvals revoke", "End a standing approval", approvals_revoke_command},

      {"tools", "Review tools whose definitions changed"},
      {"tools list", "Show each tool with its policy and its pin", tools_list_command},
      {"tools diff", "Show how definitions differ from their pins", tools_diff_command},
      {"tools accept", "Pin the current definitions", tools_accept_command},

      {"stop", "Block a tool, a server, a principal or everything, at once", stop_command},
      {"resume", "Lift a stop, or with --all every stop", resume_command},
      {"offboard", "End all of a person's access", offboard_command},
      {"reseal", "Encrypt all stored credentials under the current key", reseal_command},

      {"marks", "See what conversations are known to have read"},
      {"marks list", "Show the marks that rules have set", marks_list_command},
      {"marks clear", "Clear the marks of a principal or an API session", marks_clear_command},

      {"keys", "Manage the keys that callers use"},
      {"keys create", "Make a key, and show it once", keys_create_command},
      {"keys list", "Show the keys, without their secrets", keys_list_command},
      {"keys revoke", "End a key with its sessions and streams", keys_revoke_command},
      {"login", "Sign the command line and the hook in, or link your account at a server", login_command},
      {"logout", "Forget the sign-in, and revoke the hook's key", logout_command},

      {"audit", "Read and prove the log"},
      {"audit calls", "Show calls: who made each, who answered, and how it ended", audit_calls_command},
      {"audit tail", "Show the latest events, and follow new ones", audit_tail_command},
      {"audit query", "Search the log", audit_query_command},
      {"audit export", "Print the whole log with its proofs, or chosen events as CSV", audit_export_command},
      {"audit verify", "Check the chain and the signatures of the log or of an export", audit_verify_command},
      {"audit key", "Print the public key that verifies the log's signatures", audit_key_command},
      {"audit checkpoint", "Sign the log as it stands, and print that checkpoint", audit_checkpoint_command},
      {"audit erase", "Remove one event's payload for good", audit_erase_command},
      {"audit backup", "Copy the store to a file, also while its gateway runs", audit_backup_command},

      {"store", "Change where the log and the state are kept"},
      {"store move", "Copy a stopped gateway's SQLite store to its config's PostgreSQL database", store_move_command},
      {"store restored", "Say that the store was restored from a copy, which stops everything", store_restored_command},
  };
}

}  // namespace mcpgate::cli
