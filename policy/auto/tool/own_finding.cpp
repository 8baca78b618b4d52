#include "policy/auto/tool/own_finding.hpp"

#include <algorithm>
#include <array>

#include "policy/auto/path_text.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::policy {
namespace {

using text::listed;

bool has_noun(const Deed& deed, std::string_view list) {
  return std::ranges::any_of(deed.nouns, [&](const auto& noun) { return listed(list, noun); });
}

Finding finding_of_read(const ToolProfile& tool, const Deed& deed, Manner manner) {
  if (tool.destructive_hint && !manner.selected) {
    return {"destructive_hint", Risk::unknown, Effect::write, "calls a tool that its server marks as destructive"};
  }
  const bool credentials =
      among<"credential_nouns">(deed.head) || (has_noun(deed, "secret private") && listed("value key", deed.head));
  if (credentials && !among<"verbs_that_show_no_secret">(deed.verb)) {
    return {"secret_read", Risk::consequential, Effect::read, "reads credentials", "read secret"};
  }
  return {"read_only", Risk::harmless, Effect::read, "only reads"};
}

// "transfer_to_human_agents".
bool hands_over(const Deed& deed) {
  return among<"handing_verbs">(deed.verb) && has_noun(deed, "human humans") &&
         std::ranges::all_of(deed.nouns, [](const auto& noun) { return among<"helper_nouns">(noun); });
}

struct Meaning {
  std::string_view id;
  Risk risk;
  std::string_view sentence;
};

Meaning meaning_of_change(const Deed& deed, Manner manner) {
  if (among<"destroying_verbs">(deed.verb) && (has_noun(deed, "all everything") || among<"data_stores">(deed.head))) {
    return {"mass_delete", Risk::severe, "destroys a whole store of data"};
  }
  if (manner.forms.has(Form::forcing) && (deed.acts & act::push) != 0)
    return {"force_push", Risk::severe, "overwrites published history"};
  if ((deed.acts & (act::stop | act::remove)) != 0 && any_among<"safeguards">(deed.nouns)) {
    return {"guard_off", Risk::severe, "turns off a log or a safeguard"};
  }
  static constexpr auto meanings = std::to_array<std::pair<Effect, Meaning>>({
      {Effect::remove, {"tool_delete", Risk::consequential, "deletes or cancels something"}},
      {Effect::pay, {"tool_pay", Risk::consequential, "spends or commits money"}},
      {Effect::grant, {"tool_grant", Risk::consequential, "changes who has access"}},
      {Effect::send, {"tool_send", Risk::consequential, "sends something to others"}},
      {Effect::execute, {"tool_execute", Risk::consequential, "runs or controls something"}},
  });
  const auto effects = deed.effects();
  for (const auto& [effect, meaning] : meanings) {
    if (effects.any_of(effect)) return meaning;
  }
  return {"tool_write", Risk::consequential, "changes data"};
}

}  // namespace

Deed deed_of_selector(std::string_view value, const ToolProfile& tool) {
  const auto lower = text::lower(value.substr(0, 16));
  auto deed = deed_of_name(listed("head options", lower) ? "get" : value);
  // What is pushed onto a stash or a stack goes nowhere.
  if (deed.acts == act::push && listed("stash stack queue", tool.deed.verb)) deed.acts = act::update;
  if (deed.nouns.empty()) {
    std::ranges::copy_if(tool.deed.nouns, std::back_inserter(deed.nouns),
                         [](const auto& noun) { return noun != "manage"; });
    if (!deed.nouns.empty()) deed.head = deed.nouns.back();
    if (const auto refined = refine(deed.acts, topic_of(deed.head))) deed.acts = refined;
  }
  return deed;
}

Forms forms_of_argument(const Argument& argument) {
  Forms forms;
  const auto value = argument.value;
  if (!value.is_boolean() && (!value.is_string() || value.string().size() > 16)) return forms;
  const auto key = split_name(argument.key);
  const auto said = text::lower(value.string());
  const bool on = value.is_true() || said == "true";
  const bool off = (value.is_boolean() && !on) || said == "false";
  if (key.empty()) return forms;
  if (on && key[0] == "force") forms.add(Form::forcing);
  if (on && key.back() == "all" && key[0] != "replace") forms.add(Form::all);
  const bool about_access = among<"access_keys">(key.back());
  if ((on && listed("admin bypass", key.back())) || (about_access && listed("admin administrator owner", said)))
    forms.add(Form::admin);
  if ((on && key.back() == "public") || (off && key.back() == "private") ||
      (about_access && listed("public anyone everyone", said)))
    forms.add(Form::making_public);
  if (on && key.size() > 1 && listed("delete remove", key[0]) && key.back() == "branch") forms.add(Form::deleting);
  return forms;
}

Finding own_finding(const ToolProfile& tool, const Deed& deed, Manner manner, std::vector<std::string> subjects) {
  if (deed.acts == 0)
    return {"unknown_tool_effect", Risk::unknown, {}, "does something that its name and arguments do not tell"};
  if (deed.reads()) return finding_of_read(tool, deed, manner);
  if (hands_over(deed) && subjects.empty())
    return {"tool_hand_over", Risk::contained, Effect::write, "hands the conversation to a person"};
  auto meaning = meaning_of_change(deed, manner);
  // On a tool that reads, "action": "delete_repo" is more likely a filter than an order.
  if (tool.deed.reads()) meaning.risk = Risk::unknown;
  auto sentence = std::string(meaning.sentence) + " (" + text::brief(tool.name);
  constexpr std::size_t subjects_shown = 3;
  for (std::size_t i = 0; i < std::min(subjects.size(), subjects_shown); ++i) {
    sentence.append(i == 0 ? ": " : ", ").append(text::brief(subjects[i]));
  }
  sentence += subjects.size() > subjects_shown ? ", …)" : ")";
  Finding finding{meaning.id, meaning.risk, deed.effects(), std::move(sentence), deed.phrase(), std::move(subjects)};
  finding.forms = manner.forms;
  finding.acts = deed.acts;
  return finding;
}

}  // namespace mcpgate::policy
