#include "proxy/cli/hook_prompts.hpp"

#include <algorithm>
#include <array>

#include "proxy/config/files.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::cli {
namespace {

constexpr auto machine_wrappers = std::to_array<std::string_view>(
    {"<task-notification", "<agent-message", "<teammate-message", "<cross-session-message",
     "<channel source=", "<system-reminder", "Another Claude session sent a message",
     "Stop hook feedback:", "<hook_context", "This session is being continued from a previous conversation"});

// A wrapper that is not known yet will still begin the prompt with a tag.
bool is_wrapped(std::string_view prompt) {
  const std::size_t start = prompt.find_first_not_of(" \t\r\n");
  return (start != std::string_view::npos && prompt[start] == '<') ||
         std::ranges::any_of(machine_wrappers, [&](std::string_view wrapper) { return prompt.contains(wrapper); });
}

// Claude Code marks the environment of all that it starts, hooks too, so only its own says who started it.
bool started_by_another_session(json::Value event) {
  // Codex marks only the commands that its agent runs.
  const auto codex_thread = config::environment("CODEX_THREAD_ID");
  if (codex_thread && *codex_thread != event["session_id"].string()) return true;
  return config::environment("GEMINI_CLI") == "1" ||
         transport::was_started_with_variable(config::environment("CLAUDE_PID").value_or("0"),
                                              "CLAUDE_CODE_CHILD_SESSION");
}

}  // namespace

bool is_typed_by_user(json::Value event, const HookNotes& notes) {
  const json::Value source = event["source"];
  if (event["agent_id"] || (source && source.string() != "user" && source.string() != "sdk")) return false;
  const std::string_view prompt = event["prompt"].string();
  return !is_wrapped(prompt) && !notes.has_scheduled_line(prompt) && !started_by_another_session(event);
}

void note_scheduled_prompts(json::Value event, const HookNotes& notes) {
  if (const json::Value tool = event["tool_name"]) {
    if (tool.string() == "CronCreate" || tool.string() == "ScheduleWakeup")
      notes.note_scheduled(event["tool_input"]["prompt"].string());
    return;
  }
  const std::filesystem::path project =
      config::environment("CLAUDE_PROJECT_DIR").value_or(std::string(event["cwd"].string()));
  const json::Document stored =
      json::Document::parse(config::read_file(project / ".claude/scheduled_tasks.json").value_or(""))
          .value_or(json::Document());
  for (const json::Value list : {stored["tasks"], event["session_crons"]}) {
    for (const json::Value task : list.elements()) notes.note_scheduled(task["prompt"].string());
  }
}

}  // namespace mcpgate::cli
