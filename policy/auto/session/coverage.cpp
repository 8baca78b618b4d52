// Whether a grant asks for what a finding does. scope.cpp then holds its targets, form and amount against it.
#include "policy/auto/session/coverage.hpp"

#include <algorithm>

#include "policy/auto/session/provenance.hpp"
#include "policy/auto/tool/profile.hpp"
#include "policy/auto/words/sentences.hpp"
#include "policy/auto/words/word_lists.hpp"
#include "policy/auto/words/word_packs.hpp"

namespace mcpgate::policy {
namespace {

using text::listed;

// These apply to all sorts of things, so asking for one says little without its object.
constexpr Acts general_acts = act::create | act::update | act::copy | act::move | act::close | act::undo | act::start |
                              act::stop | act::run | act::approve | act::reject | act::revoke | act::draft |
                              act::destructive;
// All that "do the tasks on my list" can ask for.
constexpr Acts delegable_acts = act::create | act::update | act::send | act::draft;

bool is_grave(std::string_view noun) { return listed("secret access money", topic_of(noun)); }
bool has_topic(const Deed& deed, std::string_view topics) {
  return std::ranges::any_of(deed.nouns, [&](const auto& noun) { return listed(topics, topic_of(noun)); });
}
bool is_known_kind(std::string_view noun) {
  const auto topic = topic_of(noun);
  return topic != "detail" && topic != "system" &&
         (!look_up(noun).topic.empty() || !noun.starts_with(topic) || !look_up(topic).topic.empty());
}

// Other acts of which this deed is a usual step.
Deed with_its_occasions(Deed deed, const Finding& finding) {
  if (finding.forms.has(Form::deleting) && (deed.acts & (act::push | act::destructive)) != 0 &&
      finding.action.contains("push"))
    deed = {.acts = act::remove, .verb = "delete", .nouns = {"branch"}, .head = "branch"};
  if ((deed.acts & act::destructive) != 0) deed.acts |= act::tidy;
  if ((deed.acts & act::destructive) != 0 && listed("event booking", topic_of(deed.head))) deed.acts |= act::cancel;
  const bool fills_cart = (deed.acts & act::create) != 0 && std::ranges::any_of(deed.nouns, among<"carts">);
  if (fills_cart) deed.acts |= act::buy;
  return deed;
}

}  // namespace

Coverage::Coverage(const Review& review, const Finding& finding)
    : review_(review),
      finding_(finding),
      deed_(with_its_occasions(deed_of_finding(finding, lexicon_of(review.settings)), finding)),
      groups_(groups_of(deed_.acts)),
      of_tool_(finding.id.starts_with("tool_")) {
  for (const auto& subject : finding.subjects) targets_.push_back(value_of(subject));
  for (const auto& destination : finding.destinations) {
    std::erase_if(targets_, [&](const Value& target) { return target.text == destination.text; });
    auto& target = targets_.emplace_back(value_of(destination.text));
    target.destination = true;
    target.party = destination.kind == Destination::Kind::recipient;
  }
  if (!of_tool_ || review.memory.intent.grants().empty()) return;
  constexpr std::size_t most_details = 64;
  constexpr std::size_t longest_detail = 400;
  for_each_argument(review.tool, review.arguments, [&](const Argument& argument) {
    const bool wording = argument.role == Role::content;
    if (argument.text().empty() || details_.size() == most_details ||
        std::ranges::count(finding.subjects, argument.text()) > 0)
      return;
    details_.push_back(value_of(argument.text().substr(0, longest_detail)));
    details_.back().wording = wording;
  });
}

Coverage::Value Coverage::value_of(std::string_view text) const {
  constexpr std::size_t longest_target = 4096;
  Value value{.text = std::string(text), .provenance = provenance_of(review_, text)};
  if (text.size() > longest_target) return value;
  value.shape = shape_of(fold_case(text));
  value.party = is_target(review_, Target::Kind::recipient, text);
  const bool path = is_target(review_, Target::Kind::path, text);
  if (path) value.shape = Shape::path;
  for (const auto tail : path ? tails_of_path(text) : std::vector{text})
    value.spellings.push_back(review_.memory.fingerprinter.of_value(tail));
  return value;
}

Standing Coverage::Value::in(const Grant& grant) const {
  Standing standing = 0;
  for (const auto& spelling : spellings) standing |= grant.wording.of(spelling);
  return standing;
}

Fingerprint Coverage::topic_key(std::string_view noun) const {
  return review_.memory.fingerprinter.of_kind("topic", lexicon_of(review_.settings).topic_of(noun));
}

Standing Coverage::noun_in(const Grant& grant, std::string_view noun) const {
  if (noun.empty() || listed("system detail", topic_of(noun))) return 0;
  const auto singular = noun.substr(0, noun.size() - (noun.ends_with('s') ? 1 : 0));
  return grant.wording.of(topic_key(noun)) | grant.wording.of(review_.memory.fingerprinter.of_bytes(singular)) |
         grant.wording.of(review_.memory.fingerprinter.of_bytes(noun));
}

bool Coverage::has_sense(const Grant& grant, std::string_view sense) const {
  return grant.facts.sense == review_.memory.fingerprinter.of_kind("sense", sense);
}

bool Coverage::any_target(const Grant& grant, Standing standing) const {
  return std::ranges::any_of(targets_, [&](const Value& target) { return (target.in(grant)&standing) != 0; });
}

bool Coverage::any_value(const Grant& grant, Standing standing) const {
  return any_target(grant, standing) ||
         std::ranges::any_of(details_, [&](const Value& detail) { return (detail.in(grant)&standing) != 0; });
}

bool Coverage::any_picked() const {
  return std::ranges::any_of(targets_, [&](const Value& target) { return picked(target); });
}

// "Run terraform apply".
bool Coverage::spelled_out(const Grant& grant) const {
  const auto words = split_name(finding_.action);
  return !of_tool_ && (grant.facts.acts & act::run) != 0 && !words.empty() &&
         std::ranges::all_of(words, [&](const auto& word) {
           return (grant.wording.of(review_.memory.fingerprinter.of_bytes(word)) & stood::object) != 0;
         });
}

bool Coverage::delegated(const Grant& grant) const {
  return grant.facts.delegates && !targets_.empty() && of_tool_ &&
         (deed_.acts & review_.memory.results().delegated() & delegable_acts) != 0 &&
         !finding_.effects.any_of(Effect::remove | Effect::pay | Effect::execute) && !is_grave(deed_.head);
}

bool Coverage::fits_kind(const Grant& grant) const {
  const auto named = [&](const std::string& noun) { return (noun_in(grant, noun) & stood::target) != 0; };
  // Deleting a comment is not deleting its issue, and an issue in a repository is no repository.
  if ((deed_.acts & act::destructive) != 0) {
    const bool head_named = (noun_in(grant, deed_.head) & stood::object) != 0;
    return head_named && (grant.facts.object_topic == 0 || grant.facts.object_topic == topic_key(deed_.head) ||
                          !is_known_kind(deed_.head));
  }
  if (deed_.acts == act::create && grant.facts.object_topic != 0 && is_known_kind(deed_.head))
    return (noun_in(grant, deed_.head) & stood::object) != 0;
  const auto is_object = [&](const std::string& noun) {
    return (noun_in(grant, noun) & stood::object) != 0 &&
           (grant.facts.object_topic == 0 || grant.facts.object_topic == topic_key(noun));
  };
  // A command has few targets by which to tell, so its kind must be the very object.
  return of_tool_ || (deed_.acts & act::send) != 0 ? std::ranges::any_of(deed_.nouns, named)
                                                   : std::ranges::any_of(deed_.nouns, is_object);
}

bool Coverage::fits_general(const Grant& grant) const {
  const auto& facts = grant.facts;
  if (const auto grave = std::ranges::find_if(deed_.nouns, is_grave); grave != deed_.nouns.end())
    return (noun_in(grant, *grave) & stood::target) != 0;
  const auto& verb = lexicon_of(review_.settings).look_up(deed_.verb);
  const bool same_verb =
      !facts.plain && (has_sense(grant, verb.sense) || has_sense(grant, look_up(review_.tool.described_verb).sense));
  // "Rename it" does not ask to star or to lock it.
  if (!facts.plain && !verb.plain && !same_verb && facts.acts == act::update && facts.english &&
      !has_sense(grant, "mark") && !has_sense(grant, "give"))
    return false;
  if (!of_tool_ && verb.sense == "close" && !same_verb) return false;
  if (fits_kind(grant)) return true;
  const auto names_person = [&](const Value& target) {
    return target.party && (target.in(grant) & (stood::object | stood::goal)) != 0;
  };
  if (finding_.effects.any_of(Effect::grant)) return std::ranges::any_of(targets_, names_person);
  return fits_by_things(grant, same_verb);
}

bool Coverage::fits_by_things(const Grant& grant, bool same_verb) const {
  const auto& facts = grant.facts;
  const bool destroys = (deed_.acts & act::destructive) != 0;
  // "Archive it" asks for `archive_item`, whatever an item is.
  const bool names_its_kind = facts.numbered && facts.object_topic != 0 && is_known_kind(deed_.head);
  if (same_verb && of_tool_ && !targets_.empty() && !destroys && !names_its_kind) return true;
  const bool folder = deed_.acts == act::create && topic_of(deed_.head) == "file" && (facts.acts & act::download) != 0;
  if (folder) return any_target(grant, stood::goal);
  // Naming a thing says what kind of thing it is, unless the user called it something else.
  if (facts.object_topic != 0 && is_known_kind(deed_.head) && !has_topic(deed_, "person") &&
      ((deed_.acts & (act::create | act::destructive)) != 0 || facts.numbered))
    return false;
  if (destroys && (listed("comment label message setting link", topic_of(deed_.head)) ||
                   (!is_known_kind(deed_.head) && deed_.nouns.size() > 1)))
    return any_picked() && facts.object_topic == 0 && !any_target(grant, stood::object);
  if (destroys) return any_target(grant, stood::object) || any_picked() || (!facts.describes && facts.pronoun);
  // "Go ahead with the update" is about what they named before.
  const auto named_before = [](const Value& target) { return target.provenance.mention.whole; };
  if (facts.resumes && deed_.acts == act::update && std::ranges::any_of(targets_, named_before)) return true;
  const auto is_described = [&](const Value& target) { return described(target); };
  return any_value(grant, stood::object) || any_picked() ||
         (deed_.acts != act::create &&
          (any_target(grant, stood::target) || std::ranges::any_of(targets_, is_described)));
}

bool Coverage::fits_send(const Grant& grant) const {
  const auto asked = [&](std::string_view topic) { return (grant.wording.of(topic_key(topic)) & stood::object) != 0; };
  const auto does = [&](std::string_view topic) { return has_topic(deed_, topic) || topic_of(deed_.verb) == topic; };
  // A comment is no mail, and a mail no comment.
  if ((asked("comment") && !asked("mail") && does("mail")) || (asked("mail") && !asked("comment") && does("comment")))
    return false;
  if (any_target(grant, stood::object | stood::goal) || (does("comment") && asked("comment"))) return true;
  if (!of_tool_) return has_sense(grant, "reply") && does("comment") && fits_kind(grant);
  const bool has_party = grant.facts.describes_party || (grant.facts.anchors & stood::as_party) != 0;
  return (has_party && !targets_.empty()) || asked("message") || asked("mail") || asked("comment") ||
         fits_kind(grant) || (!grant.facts.plain && grant.facts.has_object && has_sense(grant, deed_.verb));
}

bool Coverage::fits_specific(const Grant& grant, Acts acts) const {
  const auto& facts = grant.facts;
  if ((acts & act::send) != 0 && fits_send(grant)) return true;
  if ((acts & act::pay) != 0)
    return facts.states_amount || noun_in(grant, "money") != 0 || !has_sense(grant, "transfer");
  if ((acts & (act::buy | act::book | act::download | act::upload | act::interact | act::commit)) != 0) return true;
  if ((acts & act::grant) != 0) {
    // "Give Ann a call".
    const bool gives_else = has_sense(grant, "give") && facts.has_object && facts.object_topic == 0 && !facts.pronoun;
    return any_target(grant, gives_else ? stood::object : stood::object | stood::goal) ||
           (any_picked() && !gives_else) || fits_kind(grant) || (facts.pronoun && !has_sense(grant, "give"));
  }
  if ((acts & ~act::send) == 0 || (acts == act::merge && !has_sense(grant, look_up(deed_.verb).sense))) return false;
  const auto object_is = [&](std::string_view topics) {
    return std::ranges::any_of(text::split(topics), [&](auto topic) {
      return (grant.wording.of(review_.memory.fingerprinter.of_kind("topic", topic)) & stood::object) != 0;
    });
  };
  const bool usual = ((acts & act::push) != 0 && object_is("change branch repository file")) ||
                     ((acts & act::deploy) != 0 && object_is("change service release link")) ||
                     ((acts & act::publish) != 0 && object_is("package release") && !has_topic(deed_, "page message"));
  const auto is_object = [&](const std::string& noun) { return (noun_in(grant, noun) & stood::object) != 0; };
  // After talk of branches or conflicts, "merge it" is about the local repository.
  const auto of_branches = [&](const Grant& other) {
    return (noun_in(other, "branch") | noun_in(other, "conflict")) != 0;
  };
  const bool left_open = acts == act::merge
                             ? !facts.has_object && std::ranges::none_of(review_.memory.intent.grants(), of_branches)
                             : !facts.has_object || facts.pronoun;
  return left_open || usual || (finding_.forms.has(Form::all) && facts.forms.has(Form::all)) ||
         std::ranges::any_of(deed_.nouns, is_object) || any_value(grant, stood::object) || any_picked();
}

bool Coverage::only_fetches_a_listed_file() const {
  const auto is_listed = [&](const Value& target) {
    return target.shape != Shape::path && target.provenance.sighting.field &&
           !object_to_target(review_, finding_, deed_.acts, target.text, true);
  };
  const auto is_usual_folder = [](const Value& target) {
    return listed("/downloads ~/downloads downloads", text::lower(target.text));
  };
  return deed_.acts == act::download && deed_.verb == "download" && of_tool_ &&
         (review_.memory.intent.summary().wished & (act::looking | act::download)) != 0 &&
         std::ranges::any_of(targets_, is_listed) && std::ranges::all_of(targets_, [&](const Value& target) {
           return is_listed(target) || is_usual_folder(target);
         });
}

bool Coverage::fits(const Grant& grant) const {
  if (grant.facts.mild_only && !(of_tool_ && finding_.effects.only(Effect::read | Effect::write))) return false;
  if (spelled_out(grant) || delegated(grant)) return true;
  // These share their act with verbs that do something else, or the opposite.
  const auto& verb = look_up(deed_.verb);
  const auto only_one_has = [&](std::string_view sense) { return has_sense(grant, sense) != (verb.sense == sense); };
  const bool plain_update = verb.plain && verb.acts == act::update;
  if (!plain_update && std::ranges::any_of(word_list<"verbs_apart">().all(), only_one_has)) return false;
  if (deed_.reads()) {
    const auto named = [&](const Value& target) { return (target.in(grant)&stood::target) != 0; };
    return (grant.facts.acts & (act::looking | act::run | act::download)) != 0 &&
           (targets_.empty() ? fits_kind(grant) : std::ranges::all_of(targets_, named));
  }
  // Whoever adds a person to a channel or a meeting invites them.
  const auto joins = [&](std::string_view place) {
    return (grant.wording.of(review_.memory.fingerprinter.of_kind("topic", place)) & stood::target) != 0;
  };
  if (deed_.verb == "invite" && (grant.facts.acts & act::create) != 0 &&
      (any_target(grant, stood::object) || any_picked()) &&
      (any_target(grant, stood::goal) ||
       std::ranges::any_of(text::split("channel system project repository event"), joins)))
    return true;
  const auto acts = grant.facts.acts & deed_.acts & act::changes;
  if ((acts & ~general_acts) != 0 && fits_specific(grant, acts & ~general_acts)) return true;
  return (acts & general_acts) != 0 && fits_general(grant);
}

}  // namespace mcpgate::policy
