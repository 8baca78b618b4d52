#include "policy/auto/tool/profile.hpp"

#include <algorithm>

#include "policy/auto/judge.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::policy {
namespace {

using text::listed;

bool any_listed(const std::vector<std::string>& words, std::string_view list) {
  return std::ranges::any_of(words, [&](const auto& word) { return listed(list, word); });
}

void collect_roles(json::Value schema, ToolProfile& profile) {
  for (const auto element : schema.elements()) collect_roles(element, profile);
  for (const auto [keyword, value] : schema.members()) {
    if (keyword != "properties") {
      collect_roles(value, profile);
      continue;
    }
    for (const auto [key, property] : value.members()) {
      const auto role = role_of(profile, key, property);
      auto& known = profile.roles[std::string(key)];
      known = std::max(known, role);
      if (role == Role::selector && profile.default_selector.empty())
        profile.default_selector = property["default"].string();
      collect_roles(property, profile);
    }
  }
}

bool has_role(const ToolProfile& profile, std::initializer_list<Role> roles) {
  return std::ranges::any_of(profile.roles,
                             [&](const auto& entry) { return std::ranges::count(roles, entry.second) > 0; });
}

void note_subject_matter(std::string_view description, ToolProfile& profile) {
  constexpr std::size_t bytes_read = 300;
  const auto named = split_name(profile.name);
  auto all = split_name(text::lower(description.substr(0, bytes_read)));
  all.insert(all.end(), named.begin(), named.end());
  const bool runs = (profile.deed.acts & (act::run | act::start)) != 0;
  profile.speaks_sql = any_among<"sql_words">(all);
  profile.on_database = profile.speaks_sql || any_among<"database_words">(all);
  profile.runs_shell = any_among<"shell_words">(named) ||
                       (!profile.on_database && !profile.deed.reads() &&
                        (runs || any_listed(all, "bash shell terminal")) && any_among<"command_words">(all));
  profile.speaks_graphql = any_listed(all, "graphql gql") || text::lower(profile.name).contains("graphql");
  profile.speaks_http =
      any_among<"http_words">(named) || (any_listed(named, "request api") && (profile.deed.acts == 0 || runs));
  profile.on_web = any_among<"web_words">(all);
  constexpr Acts file_acts = act::read | act::create | act::update | act::move | act::copy | act::remove;
  profile.on_files =
      (profile.deed.acts & ~file_acts) == 0 &&
      std::ranges::all_of(profile.deed.nouns, [](const auto& noun) { return among<"file_tool_nouns">(noun); });
}

bool returns_the_download(std::string_view description) {
  constexpr std::size_t bytes_read = 600;
  const auto words = split_name(text::lower(description.substr(0, bytes_read)));
  return any_listed(words, "return returns") && any_among<"returned_content">(words) &&
         !any_among<"saving_words">(words);
}

// Whether the name leaves it to the arguments to say what a call does.
bool leaves_it_open(const ToolProfile& profile, const Deed& named) {
  if (!named.changes()) return true;
  if (has_role(profile, {Role::selector}) && profile.on_files) return named.acts == act::update;
  // In "git_stash" and "git_tag" the last word is what the selector acts on.
  const bool noun = !named.firm && named.acts == act::update && text::lower(profile.name).ends_with(named.verb);
  if (noun && has_role(profile, {Role::selector})) return true;
  if (profile.speaks_http && listed("send make", named.verb)) return true;
  return (named.acts & ~(act::run | act::start | act::looking)) == 0 && named.verb != "enable" &&
         std::ranges::none_of(named.nouns, [](const auto& noun) { return among<"job_nouns">(noun); });
}

}  // namespace

std::shared_ptr<const ToolProfile> profile_tool(json::Value definition) {
  auto profile = std::make_shared<ToolProfile>();
  profile->name = definition["name"].string();
  const auto description = definition["description"].string();
  const auto hints = definition["annotations"];
  profile->destructive_hint = hints["destructiveHint"].is_true();
  profile->read_only_hint = hints["readOnlyHint"].is_true() && !profile->destructive_hint;

  const auto described = deed_of_description(description);
  const auto named = deed_of_name(profile->name, described);
  auto& deed = profile->deed = named;
  if (described.changes()) profile->described_verb = described.verb;
  note_subject_matter(description, *profile);
  const bool admits_change = described.changes() && !named.changes();
  if (admits_change || (described.acts == act::remove && described.firm && (named.acts & act::destructive) == 0)) {
    const auto refined = refine(described.acts, topic_of(named.head));
    deed.acts |= refined != 0 ? refined : described.acts;
    deed.verb = described.verb;
  }
  collect_roles(definition["inputSchema"], *profile);
  if (deed.acts == act::download && !has_role(*profile, {Role::output_path}) && returns_the_download(description))
    deed.acts = act::read;

  const bool carries = has_role(*profile, {Role::shell, Role::argv, Role::sql, Role::graphql, Role::selector});
  profile->by_argument = carries && leaves_it_open(*profile, named) && !(named.reads() && admits_change && named.firm);
  const bool disowns_read = hints["readOnlyHint"].is_boolean() && !hints["readOnlyHint"].is_true();
  if (deed.acts == 0 && described.reads() && !carries && !disowns_read && !has_role(*profile, {Role::code})) {
    deed.acts = described.acts;
    deed.verb = described.verb;
  }
  profile->on_files = profile->on_files && !has_role(*profile, {Role::name, Role::recipient, Role::url});
  return profile;
}

}  // namespace mcpgate::policy
