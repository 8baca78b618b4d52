#include "proxy/cli/hook_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "policy/rules/data_folder.hpp"
#include "proxy/cli/hook_guard.hpp"
#include "proxy/cli/hook_prompts.hpp"
#include "proxy/cli/hook_session.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/config/files.hpp"
#include "proxy/sessions/announcements.hpp"

namespace mcpgate::cli {
namespace {

using HookVerdict = HookSession::Verdict;
using VerdictState = HookVerdict::State;

// A host shows nothing of a hook that is still running. So a new ask waits only this long, then has its reason and link
// shown, and waits again when the model repeats the call.
constexpr std::chrono::seconds first_wait{4};

// A call's note has a line for each of its events. This begins that of an ask.
constexpr char asked_in_host_sign = '?';
// A subagent's call may outlast the turn, and so may an unmapped one, which can be that very subagent.
constexpr char outlasting_sign = '~';
// The note of a call that was closed before its result came.
constexpr std::string_view closed_note = "closed";

ClientOptions with_hook_key(const HookOptions& options) {
  ClientOptions gateway = options.gateway;
  if (options.key_file.empty()) return gateway;
  gateway.key = config::read_secret(options.key_file).value_or("");
  if (gateway.key.empty()) throw std::runtime_error("cannot read a key from " + options.key_file);
  return gateway;
}

void require_in_event(bool is_there, std::string_view what) {
  if (!is_there) throw std::runtime_error(fmt::format("the event has no {}", what));
}

class HookRun {
 public:
  HookRun(const HookOptions& options, const HookEvent& event)
      : options_(options),
        event_(event),
        external_id_(fmt::format("{}:{}", name_of(event.host), event.session)),
        notes_(external_id_),
        session_(with_hook_key(options), std::chrono::seconds(options.timeout_seconds), external_id_,
                 {event.cwd, project()}, notes_) {}

  HookAnswer run() {
    using enum HookEvent::Kind;
    if (event_.host == HookHost::claude_code &&
        (event_.guards() ? event_.kind == call : event_.kind == start || event_.kind == turn_end))
      note_scheduled_prompts(event_.written, notes_);
    switch (event_.kind) {
      case prompt: take_prompt(); break;
      case call: return judge_call();
      case own_prompt: return spare_own_prompt();
      case result:
      case failure: take_result(); break;
      case batch: close_batch(); break;
      case turn_end:
        close_leftovers(false);
        session_.end_turn();
        break;
      // The gateway's session stays, since the host may resume its own.
      case end:
        close_leftovers(true);
        notes_.end_session();
        break;
      default: break;
    }
    return {};
  }

 private:
  // Codex gives a command's own folder, which the model chooses, so there the project is the prompt's.
  [[nodiscard]] std::string project() const {
    if (!event_.project.empty() || event_.cwd.empty()) return event_.project;
    if (event_.kind != HookEvent::Kind::prompt || event_.written["agent_id"]) return notes_.read("project");
    notes_.write("project", event_.cwd);
    return event_.cwd;
  }

  void take_prompt() {
    close_leftovers(false);
    std::string_view typed = event_.written["prompt"].string();
    // Gemini CLI adds the files that are named with @.
    const std::size_t attached =
        is_typed_by_user(event_.written, notes_) ? typed.find("--- Content from referenced ") : 0;
    const std::string_view injected = typed.substr(std::min(attached, typed.size()));
    typed.remove_suffix(injected.size());
    if (!typed.empty()) session_.send_message(typed);
    if (!injected.empty()) session_.report(session_.record("injected_prompt", "{}"), injected, false);
  }

  HookAnswer judge_call() {
    const json::Value input = event_.input.root();
    require_in_event(!event_.tool.empty(), "tool_name");
    require_in_event(!event_.call_id.empty(), "tool_use_id");
    require_in_event(input.is_object(), "tool_input");
    const bool is_mcp = !event_.mcp_tool.empty();
    std::vector<MappedCall> calls = is_mcp ? std::vector<MappedCall>() : map_host_tool(event_.host, event_.tool, input);
    if (const std::string objection = own_objection(calls); !objection.empty()) {
      const std::string refusal = fmt::format("Permission to use {} has been denied. {}", event_.tool, objection);
      session_.report(session_.record(event_.tool, input.raw()), refusal, true);
      return {HookAnswer::Decision::deny, refusal};
    }
    if (is_mcp) {
      const std::string id = event_.host == HookHost::claude_code
                                 ? event_.call_id
                                 : sessions::Announcements::id_by_content(event_.mcp_tool, input);
      if (!id.empty()) session_.announce(id);
      return {};
    }
    const bool unmapped = calls.empty();
    may_outlast_turn_ = unmapped || event_.written["agent_id"];
    if (unmapped) calls.push_back({event_.tool, std::string(input.raw())});
    std::vector<HookVerdict> verdicts;
    for (const MappedCall& call : calls) {
      if (verdicts.emplace_back(session_.submit(call, unmapped)).state == VerdictState::denied) break;
    }
    return settle(verdicts);
  }

  // With the key or the commands, or without the notes, a model could speak as the user or approve its own calls.
  [[nodiscard]] std::string own_objection(const std::vector<MappedCall>& calls) const {
    const auto names = [&](const std::filesystem::path& path) {
      return !path.empty() &&
             policy::names_data_folder(event_.input.root(), config::absolute_path(path).string(), event_.cwd);
    };
    if (names(options_.key_file) || names(notes_.folder())) return "It names the hook's own files.";
    for (const MappedCall& call : calls) {
      if (call.name != "bash") continue;
      const std::string command = control_command_in(json::Document::trusted(call.input).root(), event_.cwd);
      if (!command.empty())
        return fmt::format("`{}` controls the gateway, so only the user may run it, at their own terminal.", command);
    }
    return {};
  }

  HookAnswer settle(std::vector<HookVerdict>& verdicts) {
    const auto first = [&](VerdictState state) { return std::ranges::find(verdicts, state, &HookVerdict::state); };
    const auto waits_for_others = [](const HookVerdict& one) {
      return one.state != VerdictState::allowed && !one.host_may_answer;
    };
    const bool was_pending = first(VerdictState::pending) != verdicts.end();
    if (was_pending && event_.can_ask() && std::ranges::none_of(verdicts, waits_for_others)) {
      note_call(verdicts);
      return {HookAnswer::Decision::ask,
              {},
              words_for_person(*first(VerdictState::pending), "To allow it for good, answer at")};
    }
    if (was_pending && first(VerdictState::denied) == verdicts.end()) wait_for_person(verdicts);

    auto refused = first(VerdictState::denied);
    if (refused == verdicts.end()) refused = first(VerdictState::pending);
    if (refused != verdicts.end()) {
      for (const HookVerdict& other : verdicts) {
        if (other.state == VerdictState::allowed)
          session_.report(other.event_id, "Another part of the same call was not allowed.", true);
      }
      if (refused->state == VerdictState::denied) return {HookAnswer::Decision::deny, refused->message};
      return {HookAnswer::Decision::deny, fmt::format("{} The reason: {}", refused->message, refused->reason),
              words_for_person(*refused, "Answer at")};
    }
    note_call(verdicts);
    const auto just_allowed = [&](const HookVerdict& one) { return one.asked && (was_pending || one.is_repeat); };
    if (event_.host == HookHost::codex && std::ranges::any_of(verdicts, just_allowed))
      notes_.write("allowed", call_as_text());
    const bool examined = std::ranges::any_of(verdicts, &HookVerdict::asked) ||
                          (options_.skip_prompts && std::ranges::all_of(verdicts, &HookVerdict::by_auto));
    if (!examined || event_.input["dangerouslyDisableSandbox"].is_true()) return {};
    return {HookAnswer::Decision::allow, "Allowed by mcpgate."};
  }

  void wait_for_person(std::vector<HookVerdict>& verdicts) {
    using std::chrono::milliseconds;
    std::chrono::seconds wait(options_.wait_seconds);
    if (options_.wait_seconds == HookOptions::not_given)
      wait = std::ranges::any_of(verdicts, &HookVerdict::is_repeat)
                 ? std::chrono::seconds(HookOptions::usual_wait_seconds)
                 : first_wait;
    const auto deadline = transport::Clock::now() + wait;
    for (HookVerdict& verdict : verdicts) {
      const auto left = std::chrono::duration_cast<milliseconds>(deadline - transport::Clock::now());
      if (verdict.state == VerdictState::pending && left > milliseconds(0)) session_.await(verdict, left);
      if (verdict.state != VerdictState::allowed) return;
    }
  }

  static std::string words_for_person(const HookVerdict& verdict, std::string_view lead) {
    const std::string_view stop = verdict.reason.ends_with('.') ? "" : ".";
    return printable(fmt::format("mcpgate holds this call: {}{} {} {}", verdict.reason, stop, lead, verdict.url));
  }

  [[nodiscard]] std::string call_as_text() const {
    return fmt::format("{} {} {}", event_.written["turn_id"].string(), event_.tool, event_.input["command"].raw());
  }

  // Codex has an event of its own for its prompt.
  [[nodiscard]] HookAnswer spare_own_prompt() const {
    if (event_.host != HookHost::codex || notes_.read("allowed") != call_as_text()) return {};
    notes_.erase("allowed");
    return {HookAnswer::Decision::allow};
  }

  void note_call(const std::vector<HookVerdict>& verdicts) {
    const std::string name = HookNotes::name_for("call", event_.call_id);
    // A host without call ids may repeat a call whose result never came.
    if (const std::string earlier = notes_.read(name); !earlier.empty()) close_unanswered(earlier);
    std::string note = may_outlast_turn_ ? std::string{outlasting_sign, '\n'} : "";
    for (const HookVerdict& verdict : verdicts)
      note.append(verdict.state == VerdictState::pending ? 1 : 0, asked_in_host_sign).append(verdict.event_id) += '\n';
    notes_.write(name, note);
  }

  // False if the gateway no longer takes that.
  template <typename Send>
  static bool is_taken(Send send) {
    try {
      send();
      return true;
    } catch (const ApiError& refusal) {
      if (refusal.status != 400 && refusal.status != 403) throw;
      return false;
    }
  }

  void take_result() {
    const std::string name = HookNotes::name_for("call", event_.call_id);
    const std::string note = notes_.read(name);
    if (note.empty()) return;
    notes_.erase(name);
    const bool is_error = event_.kind == HookEvent::Kind::failure || event_.response["error"].is_object();
    std::string text = host_result_text(event_.host, event_.tool, event_.response);
    bool is_recorded = note != closed_note;
    for (std::string_view line : transport::split(is_recorded ? std::string_view(note) : "", '\n')) {
      if (line.size() <= 1) continue;
      const bool in_host = line.starts_with(asked_in_host_sign);
      line.remove_prefix(in_host ? 1 : 0);
      // Someone may have answered elsewhere while the host's prompt was open.
      is_recorded = (is_taken([&] { session_.report(line, text, is_error, in_host); }) ||
                     (in_host && is_taken([&] { session_.report(line, text, is_error); }))) &&
                    is_recorded;
      if (is_recorded) text.clear();
    }
    // It has run all the same, and `auto` must know what the model was told.
    if (!is_recorded)
      session_.report(session_.record(event_.tool, event_.input.root().is_object() ? event_.input.text() : "{}"), text,
                      is_error);
  }

  void close_unanswered(std::string_view note,
                        std::string_view text = "The host did not run the call, or did not say how it ended.") {
    for (const std::string_view line : transport::split(note == closed_note ? "" : note, '\n')) {
      if (line.size() <= 1) continue;
      is_taken([&] {
        line.starts_with(asked_in_host_sign) ? session_.report_refusal_in_host(line.substr(1))
                                             : session_.report(line, text, true);
      });
    }
  }

  // A call that Claude Code itself refused has no event of its own.
  void close_batch() {
    for (const json::Value call : event_.written["tool_calls"].elements()) {
      const std::string name = HookNotes::name_for("call", call["tool_use_id"].string());
      const std::string note = notes_.read(name);
      notes_.erase(name);
      close_unanswered(note, host_result_text(event_.host, {}, call["tool_response"]));
    }
  }

  // No host tells when a person refuses a call at its prompt.
  void close_leftovers(bool session_ends) {
    for (const std::string& name : notes_.names()) {
      const std::string note = name.starts_with("call") ? notes_.read(name) : "";
      if (note.empty() || note == closed_note || (note.starts_with(outlasting_sign) && !session_ends)) continue;
      notes_.write(name, closed_note);
      close_unanswered(note);
    }
  }

  const HookOptions& options_;
  const HookEvent& event_;
  std::string external_id_;
  HookNotes notes_;
  HookSession session_;
  bool may_outlast_turn_ = false;
};

}  // namespace

HookAnswer answer_hook_event(const HookOptions& options, const HookEvent& event) {
  require_in_event(!event.session.empty(), "session_id");
  return HookRun(options, event).run();
}

}  // namespace mcpgate::cli
