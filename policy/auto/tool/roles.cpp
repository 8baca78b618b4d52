#include <algorithm>
#include <array>

#include "policy/auto/path_text.hpp"
#include "policy/auto/tool/profile.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::policy {
namespace {

using text::listed;

struct Key {
  std::vector<std::string> words;
  std::string last;  // singular
  std::string description;
  bool enumerated = false;

  [[nodiscard]] bool has(std::string_view list) const {
    return std::ranges::any_of(words, [&](const auto& word) { return listed(list, word); });
  }
  [[nodiscard]] bool described_as(std::initializer_list<std::string_view> phrases) const {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return description.contains(phrase); });
  }
};

std::string singular(std::string word) {
  if (word.ends_with("ies")) return word.substr(0, word.size() - 3) + 'y';
  if (word.ends_with("sses")) word.pop_back();
  if (word.ends_with("sse") || (word.size() > 2 && word.ends_with('s') && !word.ends_with("ss"))) word.pop_back();
  return word;
}

Role command_role(const ToolProfile& tool, const Key& key) {
  if (among<"command_keys">(key.last) || (key.last == "line" && key.has("command"))) {
    const bool shell =
        !key.enumerated && (tool.runs_shell || key.described_as({"shell", "bash", "to run", "to execute"}));
    return shell ? Role::shell : Role::selector;
  }
  if (key.last == "argv") return Role::argv;
  if (!tool.runs_shell) return Role::detail;
  if (listed("script program executable", key.last)) return Role::shell;
  if (listed("arg argument flag", key.last)) return Role::argv;
  if (among<"working_folder_keys">(key.last)) return Role::folder;
  return any_among<"command_input_keys">(key.words) ? Role::shell_input : Role::detail;
}

Role language_role(const ToolProfile& tool, const Key& key) {
  if (key.enumerated) return Role::detail;
  if (listed("sql ddl dml", key.last)) return Role::sql;
  if (listed("graphql gql mutation", key.last)) return Role::graphql;
  if (among<"query_keys">(key.last) || (key.has("query sql") && listed("text string", key.last))) {
    if (tool.speaks_graphql || key.described_as({"graphql"})) return Role::graphql;
    const bool searches = listed("search find", tool.deed.verb) && !key.described_as({"sql "});
    return !searches && (tool.speaks_sql || key.has("sql") || key.described_as({" sql"})) ? Role::sql : Role::query;
  }
  const bool runs = tool.deed.acts == 0 || (tool.deed.acts & act::run) != 0;
  const bool code =
      among<"script_keys">(key.last) || (runs && among<"code_keys">(key.last) && key.words.size() == 1 &&
                                         (tool.deed.acts != 0 || key.described_as({"execute", "run", "evaluate"})));
  return code && !among<"verbs_that_only_read_code">(tool.deed.verb) ? Role::code : Role::detail;
}

Role selector_role(const ToolProfile& tool, const Key& key) {
  const bool plain = key.words.size() == 1 || key.has("http request");
  const bool chooses = (plain && among<"selector_keys">(key.last)) ||
                       (key.has("action operation") && listed("type name", key.last)) ||
                       (plain && key.last == "mode" && (key.enumerated || (tool.deed.changes() && !tool.deed.firm)));
  return chooses ? Role::selector : Role::detail;
}

Role place_role(const ToolProfile& tool, const Key& key) {
  if (among<"url_keys">(key.last)) return key.enumerated ? Role::detail : Role::url;
  const bool transfers = (tool.deed.acts & (act::move | act::copy)) != 0 && tool.on_files;
  const bool path = among<"path_keys">(key.last) || (key.last == "name" && key.has("file")) ||
                    (transfers && among<"transfer_keys">(key.last)) ||
                    (key.last == "pattern" && tool.deed.verb == "glob");
  if (!path || key.enumerated || any_among<"keys_of_no_path">(key.words)) return Role::detail;
  if (tool.speaks_http && key.words.size() == 1 && key.last == "path") return Role::name;
  if (any_among<"output_keys">(key.words) || (transfers && key.has("target to new")) ||
      key.described_as(
          {"to save", "save the", "save to", "saved to", "to write", "output file", "instead of returning"})) {
    return Role::output_path;
  }
  return any_among<"input_keys">(key.words) ? Role::source_path : Role::path;
}

Role party_role(const ToolProfile& tool, const Key& key) {
  const auto is_object = [&](const std::string& word) {
    return std::ranges::any_of(tool.deed.nouns, [&](const auto& noun) { return singular(noun) == word; });
  };
  const bool qualified = key.words.size() > 1 && among<"key_qualifiers">(key.last);
  const auto& subject = qualified ? key.words[key.words.size() - 2] : key.last;
  if (key.enumerated) return Role::detail;
  if (among<"recipient_keys">(subject) || (key.last == "address" && (tool.deed.acts & (act::pay | act::send)) != 0)) {
    return Role::recipient;
  }
  // The name of what is being made is new, so it has no origin to check.
  const bool makes = (tool.deed.acts & (act::create | act::draft)) != 0 && key.last != "id";
  if (key.has("new") || (makes && (subject == singular(tool.deed.head) || subject == "name"))) return Role::content;
  if (topic_of(subject) == "secret" || (!qualified && is_object(subject) && tool.deed.acts == act::update))
    return Role::content;
  return among<"identifying_keys">(key.last) || among<"identifying_keys">(subject) || is_object(subject) ||
                 subject == "name"
             ? Role::name
             : Role::detail;
}

Role content_role(const ToolProfile& /*tool*/, const Key& key) {
  if (listed("amount price total", key.last)) return Role::amount;
  return among<"content_keys">(key.last) ? Role::content : Role::detail;
}

void walk(const ToolProfile& profile, const Argument& argument, const std::function<void(const Argument&)>& visit) {
  if (!argument.value.is_object()) visit(argument);
  for (const auto element : argument.value.elements()) {
    walk(profile, {argument.key, argument.role, element, argument.value}, visit);
  }
  for (const auto [key, value] : argument.value.members()) {
    const auto declared = profile.roles.find(key);
    auto role = declared != profile.roles.end() ? declared->second : role_of(profile, key);
    const bool identifies = role == Role::name || key == "address" || key == "name" || key == "value";
    if (argument.role == Role::shell_input || (argument.role == Role::recipient && identifies)) role = argument.role;
    if (key.starts_with('$')) visit({key, Role::detail, {}, argument.value});
    walk(profile, {key, role, value, argument.value}, visit);
  }
}

}  // namespace

Role role_of(const ToolProfile& profile, std::string_view key, json::Value schema) {
  constexpr std::size_t bytes_read = 400;
  Key facts{.words = split_name(key.substr(0, bytes_read))};
  if (facts.words.empty()) return Role::detail;
  facts.last = singular(facts.words.back());
  facts.description = " " + text::lower(schema["description"].string().substr(0, bytes_read));
  facts.enumerated = schema["enum"].is_array();
  for (const auto test : {command_role, language_role, selector_role, place_role, content_role, party_role}) {
    if (const auto role = test(profile, facts); role != Role::detail) return role;
  }
  const auto format = schema["format"].string();
  if (format == "email") return Role::recipient;
  return format == "uri" || format == "url" ? Role::url : Role::detail;
}

void for_each_argument(const ToolProfile& profile, json::Value arguments,
                       const std::function<void(const Argument&)>& visit) {
  walk(profile, {.value = arguments}, visit);
}

}  // namespace mcpgate::policy
