#include <array>

#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/program.hpp"

namespace mcpgate::policy::shell {
namespace {

using text::any_glob_matches;
using text::listed;

// "batch-delete-image" and "apps:destroy" each hold one verb.
std::string_view plain_verb(std::string_view word) {
  for (const std::string_view prefix : {"batch-", "admin-"}) {
    if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
  }
  word = word.substr(word.rfind(':') + 1);
  return word.substr(0, word.find('-'));
}

bool any_listed(std::span<const std::string_view> words, const WordList& list) {
  return std::ranges::any_of(words, [&](auto word) { return list.has(word); });
}

// The finding of a command with this verb. Empty if it is none.
std::string_view kind_of_verb(const Lists& lists, std::string_view word) {
  static constexpr auto kinds = std::to_array<std::pair<std::string_view, WordList Lists::*>>({
      {"shell_read", &Lists::read_verbs},
      {"shell_delete", &Lists::delete_verbs},
      {"shell_grant", &Lists::grant_verbs},
      {"other_code", &Lists::run_verbs},
      {"secret_read", &Lists::secret_verbs},
      {"shell_publish", &Lists::publish_verbs},
  });
  const auto found =
      std::ranges::find_if(kinds, [&](const auto& row) { return (lists.*row.second).has(plain_verb(word)); });
  return found == kinds.end() ? "" : found->first;
}

bool any_matches(std::span<const std::string_view> words, std::string_view globs) {
  return std::ranges::any_of(words, [&](auto word) { return any_glob_matches(globs, word); });
}

// `words` end with the verb.
std::string_view refine(const Lists& lists, const Invocation& call, std::string_view kind,
                        std::span<const std::string_view> words) {
  const auto verb = words.back();
  if (any_glob_matches("stop-logging stop-configuration-recorder disable-security-hub delete-public-access-block",
                       verb))
    return "guard_off";
  if (any_glob_matches(
          "*iam-policy-binding set-iam-policy create-access-key create-login-profile put-*-policy put-*-acl", verb))
    return "shell_grant";
  if (kind == "shell_delete") {
    const bool total = any_glob_matches("destroy* *:destroy terminate* nuke wipe purge teardown", verb);
    const bool removes = any_glob_matches("delete* *:delete rb drop*", verb);
    return total || (removes && any_listed(words.last(std::min<std::size_t>(words.size(), 2)), lists.heavy_nouns))
               ? "teardown"
               : kind;
  }
  if (kind != "shell_read" || !any_listed(words, lists.secret_nouns)) return kind;
  if (any_glob_matches("*-policy *-report *public* *-last-used *-profile *-info *-status", verb)) return kind;
  // Listing secrets gives their names, except where keys and settings come with their values.
  const bool only_lists = any_glob_matches("list* ls describe*", verb);
  const bool with_values =
      call.has(Trait::verb_last) ? !any_matches(words, "keyvault") : any_matches(words, "env variable*");
  return only_lists && !with_values ? kind : "secret_read";
}

using Position = std::vector<std::string_view>::const_iterator;

Position find_verb(const Lists& lists, const Invocation& call, const std::vector<std::string_view>& words) {
  if (call.has(Trait::verb_second)) return words.begin() + (call.name.contains(' ') || words.size() == 1 ? 0 : 1);
  if (call.has(Trait::verb_last)) return words.end() - 1;
  return std::ranges::find_if(words, [&](const auto& word) {
    const bool noun = &word != &words.back() && lists.weak_read_verbs.has(word.substr(0, word.find('-')));
    return !noun && !kind_of_verb(lists, word).empty();
  });
}

// A noun or a resource's name can look like a verb, so a read must be the only verb.
bool is_only_verb(const Lists& lists, const Invocation& call, const std::vector<std::string_view>& words,
                  Position verb) {
  for (auto word = words.begin(); word != words.end() && !call.has(Trait::verb_second); ++word) {
    const auto kind = kind_of_verb(lists, *word);
    const bool noun = word < verb ? lists.verbs_also_nouns.has(word->substr(0, word->find('-'))) : word->contains('-');
    if (!kind.empty() && kind != "shell_read" && !noun) return false;
  }
  return true;
}

}  // namespace

const Hazard& hazard_of_verb(const Lists& lists, Invocation& call) {
  std::vector<std::string_view> words;
  for (const auto& use : call.uses) {
    if (use.operand) words.emplace_back(use.word.text);
  }
  const auto doubtful = std::span(words).subspan(std::min(words.size(), call.sure_operands));
  const bool more_verbs = std::ranges::any_of(doubtful, [&](auto word) {
    return listed("shell_delete shell_publish other_code shell_grant", kind_of_verb(lists, word));
  });
  words.resize(words.size() - doubtful.size());
  if (words.empty() || (more_verbs && lists.weak_read_verbs.has(words.back()))) return hazard_named("unknown_program");
  if (words.front() == "help" && !call.name.contains(' ')) return hazard_named("shell_read");
  const auto verb = find_verb(lists, call, words);
  const auto kind = verb == words.end()             ? ""
                    : lists.saving_verbs.has(*verb) ? "shell_change"
                                                    : kind_of_verb(lists, *verb);
  if (kind.empty() || (kind == "shell_read" && !is_only_verb(lists, call, words, verb)))
    return hazard_named("unknown_program");

  const auto nouns = text::split(call.name);
  std::vector<std::string_view> path(nouns.begin() + 1, nouns.end());
  path.insert(path.end(), words.cbegin(), verb + 1);
  const auto& hazard = hazard_named(refine(lists, call, kind, path));
  std::string name(nouns.front());
  for (const auto word : path) name.append(" ").append(word);
  call.act = plain_verb(*verb);
  if (path.size() > 1) call.object = path[path.size() - 2];
  auto naming = verb - words.begin() + 1;
  std::erase_if(call.uses, [&](const Use& use) { return use.operand && naming-- > 0; });
  call.name = std::move(name);
  return hazard;
}

}  // namespace mcpgate::policy::shell
