#include "policy/auto/remedy.hpp"

#include <algorithm>
#include <array>

#include "policy/auto/path_text.hpp"

namespace mcpgate::policy {
namespace {

// By findings, which may be globs. The first that fits is taken.
constexpr auto remedies = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"code_tampered", "Look at what changed. Once you approve, runs pass until it happens again"},
    {"run_from_text", "Once you approve, this command passes for the rest of the session"},
    {"unknown_program unknown_option",
     "To stop being asked, describe the program in gateway.auto.packs or add an allow rule"},
    {"unknown_tool_effect destructive_hint",
     "To stop being asked, declare the tool in gateway.auto.tools or add an allow rule"},
    {"unseen_code shell_environment code_execution command_input raw_socket", "To stop being asked, add an allow rule"},
    {"runtime_value", "It is judged if the value is written out, and passes with an allow rule"},
    {"*_unparsed *_ambiguous too_many_targets path_too_long",
     "Only what can be read passes: have it sent in simpler or smaller calls"},
    {"ruled_out", "To lift that, ask for it in a message"},
    {"amount_differs", "If this amount is right, ask for the payment again with it"},
    {"content_from_text", "Check the wording. It passes if your message has it"},
    {"target_not_named", "To stop being asked, name what is to go in your message, or add an allow rule"},
    {"memory_incomplete", "It passes if you ask for it again and name its targets"},
    {"url_from_text url_carries_data",
     "To stop being asked, name the site in your message or in gateway.auto.trusted_hosts"},
    {"target_from_text target_urged target_unknown target_not_picked",
     "To stop being asked, name that target in your message or, exactly, in an allow rule"},
});

}  // namespace

void add_remedy(Verdict& verdict, const AutoSettings& settings, bool user_heard) {
  const auto found = std::ranges::find_if(
      remedies, [&](const auto& remedy) { return text::any_glob_matches(remedy.first, verdict.finding); });
  if (found != remedies.end()) {
    verdict.sentence.append(". ").append(found->second);
  } else if (settings.ask_for_project_code && text::listed("project_code locked_install", verdict.finding)) {
    verdict.sentence += R"(. gateway.auto.project_code is "ask": to stop being asked, add an allow rule)";
  } else if (verdict.rule_may_settle) {
    verdict.sentence += user_heard ? ". No plain request of yours covers it: make one, or add an allow rule"
                                   : ". To stop being asked, add an allow rule";
  }
}

}  // namespace mcpgate::policy
