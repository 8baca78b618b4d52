// `mcpgate hook claude-code`: Claude Code runs it for each event, which it gives as JSON on standard input.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <sstream>

#include "mcp/json/writer.hpp"
#include "policy/rules/data_folder.hpp"
#include "proxy/cli/hook_notes.hpp"
#include "proxy/cli/hook_prompts.hpp"
#include "proxy/cli/hook_session.hpp"
#include "proxy/cli/hook_tools.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/config/files.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::cli {
namespace {

struct HookOptions {
  ClientOptions gateway;
  std::string key_file;
  std::int64_t wait_seconds = 50;
  std::int64_t timeout_seconds = 10;
  bool skip_prompts = false;
};

// One event.
class HookRun {
 public:
  HookRun(const HookOptions& options, json::Value event)
      : options_(options),
        event_(event),
        notes_(required("session_id")),
        session_(with_key(options), std::chrono::seconds(options.timeout_seconds),
                 "claude-code:" + std::string(required("session_id")), std::string(event["cwd"].string())) {}

  void start() { note_scheduled_prompts(event_, notes_); }

  void take_prompt() {
    const std::string_view prompt = event_["prompt"].string();
    if (prompt.empty()) return;
    if (is_typed_by_user(event_, notes_)) {
      session_.send_message(prompt);
    } else {
      session_.report(session_.record("injected_prompt", "{}"), prompt, false);
    }
  }

  void judge_call() {
    const std::string_view tool = required("tool_name");
    const std::string_view id = required("tool_use_id");
    const json::Value input = event_["tool_input"];
    if (!input.is_object()) throw std::runtime_error("the event has no tool_input");
    note_scheduled_prompts(event_, notes_);
    if (names_own_files(input)) {
      const std::string refusal =
          fmt::format("Permission to use {} has been denied. It names the hook's own files.", tool);
      session_.report(session_.record(tool, input.raw()), refusal, true);
      decide("deny", refusal);
    } else if (tool.starts_with("mcp__")) {
      session_.announce(id);
    } else if (const std::optional<MappedCall> call = map_claude_tool(tool, input)) {
      submit(id, call->name, call->input, false);
    } else {
      submit(id, tool, input.raw(), true);
    }
  }

  void take_result() { report(event_, claude_result_text(required("tool_name"), event_["tool_response"]), false); }
  void take_failure() { report(event_, event_["error"].string(), true); }

  // A call that Claude Code itself refused has no event of its own.
  void close_batch() {
    for (const json::Value call : event_["tool_calls"].elements())
      report(call, claude_result_text({}, call["tool_response"]), true);
  }

  void end_turn() {
    note_scheduled_prompts(event_, notes_);
    session_.end_turn();
  }

  // The gateway's session stays, since `claude --resume` goes on with it.
  void end() { notes_.end_session(); }

 private:
  static ClientOptions with_key(const HookOptions& options) {
    ClientOptions gateway = options.gateway;
    if (options.key_file.empty()) return gateway;
    gateway.key = config::read_secret(options.key_file).value_or("");
    if (gateway.key.empty()) throw std::runtime_error("cannot read a key from " + options.key_file);
    return gateway;
  }

  [[nodiscard]] std::string_view required(std::string_view key) const {
    if (event_[key].string().empty()) throw std::runtime_error(fmt::format("the event has no {}", key));
    return event_[key].string();
  }

  // With the key, or without the notes, a model could speak as the user.
  [[nodiscard]] bool names_own_files(json::Value input) const {
    const auto names = [&](const std::filesystem::path& path) {
      return !path.empty() &&
             policy::names_data_folder(input, config::absolute_path(path).string(), event_["cwd"].string());
    };
    return names(options_.key_file) || names(notes_.folder());
  }

  void submit(std::string_view id, std::string_view tool, std::string_view input, bool unmapped) {
    const auto verdict = session_.submit(tool, input, std::chrono::seconds(options_.wait_seconds), unmapped);
    if (!verdict.allowed) {
      decide("deny", verdict.message);
      return;
    }
    notes_.open_call(id, verdict.event_id);
    // An "allow" would skip Claude Code's own prompt.
    if (options_.skip_prompts && verdict.examined && !event_["tool_input"]["dangerouslyDisableSandbox"].is_true())
      decide("allow", "Allowed by mcpgate.");
  }

  void report(json::Value call, std::string_view text, bool is_error) {
    const std::string_view id = call["tool_use_id"].string();
    const std::string event_id = notes_.event_of(id);
    if (event_id.empty()) return;
    notes_.close_call(id);
    session_.report(event_id, text, is_error);
  }

  static void decide(std::string_view decision, std::string_view reason) {
    json::Object output;
    output.string("hookEventName", "PreToolUse").string("permissionDecision", decision);
    output.string("permissionDecisionReason", reason);
    fmt::print("{}\n", json::Object().raw("hookSpecificOutput", output.take()).take());
  }

  const HookOptions& options_;
  json::Value event_;
  HookNotes notes_;
  HookSession session_;
};

struct HookEvent {
  std::string_view name;
  void (HookRun::*handle)();
  bool guards = false;  // a failure must block what comes next
};

constexpr auto hook_events = std::to_array<HookEvent>({
    {"SessionStart", &HookRun::start},
    {"UserPromptSubmit", &HookRun::take_prompt, true},
    {"PreToolUse", &HookRun::judge_call, true},
    {"PostToolUse", &HookRun::take_result},
    {"PostToolUseFailure", &HookRun::take_failure},
    {"PostToolBatch", &HookRun::close_batch},
    {"Stop", &HookRun::end_turn},
    {"StopFailure", &HookRun::end_turn},
    {"SessionEnd", &HookRun::end},
});

std::string hook_arguments(const HookOptions& options) {
  json::Array arguments;
  arguments.string("hook").string("claude-code");
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) arguments.string(name).string(value);
  };
  const auto add_path = [&](std::string_view name, const std::string& path) {
    if (!path.empty()) add(name, config::absolute_path(path));
  };
  add("--url", options.gateway.url.empty() ? config::environment("MCPGATE_URL").value_or("") : options.gateway.url);
  add_path("--data", options.gateway.data);
  add_path("--ca-file", options.gateway.ca_file);
  add_path("--key-file", options.key_file);
  add("--wait-seconds", std::to_string(options.wait_seconds));
  add("--timeout-seconds", std::to_string(options.timeout_seconds));
  if (options.skip_prompts) arguments.string("--skip-prompts");
  return arguments.take();
}

void print_hook_settings(const HookOptions& options) {
  // The hook must give up before Claude Code does, which some versions take for a yes.
  constexpr int most_requests = 4;
  json::Object hooks;
  for (const HookEvent& event : hook_events) {
    json::Object hook;
    hook.string("type", "command").string("command", transport::own_program().string());
    hook.raw("args", hook_arguments(options));
    hook.number("timeout", options.wait_seconds + (most_requests * options.timeout_seconds));
    if (event.guards) hook.string("onFailure", "block");
    hooks.raw(event.name, fmt::format(R"([{{"hooks":[{}]}}])", hook.take()));
  }
  fmt::print("{}\n", indented_json(json::Document::trusted(json::Object().raw("hooks", hooks.take()).take()).root()));
}

class ClaudeCodeHook final : public Command {
  Options options() override {
    Options all = options_.gateway.options();
    // A key on the command line shows in the process list.
    std::erase_if(all, [](const Option& option) { return option.name == "--key"; });
    return Options{{"--print-settings", "Print the settings that install the hook with these options", &print_},
                   {"--key-file", "A file with a key of the host role (default: the local gateway's host.key)",
                    &options_.key_file},
                   {"--wait-seconds", "How long a call waits for a person (default: 50)", &options_.wait_seconds},
                   {"--timeout-seconds", "How long the gateway may take to answer (default: 10)",
                    &options_.timeout_seconds},
                   {"--skip-prompts", "Skip Claude Code's own prompt for a call that auto or a person allowed",
                    &options_.skip_prompts}} +
           all;
  }

  Exit run() override {
    constexpr int longest = 600;
    if (options_.wait_seconds < 0 || options_.wait_seconds > longest) throw UsageError("--wait-seconds is 0 to 600");
    if (options_.timeout_seconds < 1 || options_.timeout_seconds > longest)
      throw UsageError("--timeout-seconds is 1 to 600");
    if (std::filesystem::path(options_.key_file).filename() == "admin.key")
      throw UsageError("the hook must not have the admin key; give it a key with only the host role");
    print_ ? print_hook_settings(options_) : answer_event();
    return Exit::done;
  }

  // Claude Code blocks on exit status 2, which is that of a UsageError, and goes on after any other.
  void answer_event() const {
    std::ostringstream text;
    std::ios::sync_with_stdio(false);
    text << std::cin.rdbuf();
    const auto event = json::Document::parse(std::move(text).str(), {.max_depth = 1024});
    if (!event || !(*event)["hook_event_name"].is_string())
      throw UsageError("standard input is not a hook event of Claude Code; see --print-settings");
    const auto* known = std::ranges::find(hook_events, (*event)["hook_event_name"].string(), &HookEvent::name);
    if (known == hook_events.end()) return;
    try {
      HookRun run(options_, event->root());
      (run.*known->handle)();
    } catch (const std::exception& failure) {
      if (known->guards) throw UsageError(fmt::format("blocked, since it could not be checked: {}", failure.what()));
      throw std::runtime_error(failure.what());
    }
  }

  HookOptions options_;
  bool print_ = false;
};

}  // namespace

std::unique_ptr<Command> hook_claude_code_command() { return std::make_unique<ClaudeCodeHook>(); }

}  // namespace mcpgate::cli
