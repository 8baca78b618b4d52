#include "policy/auto/session/provenance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/tool/profile.hpp"
#include "policy/auto/words/sentences.hpp"

namespace mcpgate::policy {
namespace {

using text::brief;

constexpr std::size_t longest_value = 4096;

// A link that a result's text wanted passed on, or that only such a text had and the user did not ask for.
std::optional<Verdict> find_planted_link(const Review& review, std::string_view content, Acts acts) {
  const Acts urging = (acts & act::send) != 0 ? act::send | act::grant | act::create : Acts();
  Sentences sentences(content, {});
  for (auto tokens = sentences.next(); !tokens.empty(); tokens = sentences.next()) {
    for (const auto& token : tokens) {
      if (host_part(plain_form(token.text)).empty() || is_number(token.text)) continue;
      const auto [mention, sighting] = provenance_of(review, token.text);
      const bool unasked = sighting.in_text && !sighting.field &&
                           (token.text.contains('/') || token.text.starts_with("www.")) &&
                           !review.memory.intent.of_topic("link").named &&
                           !provenance_of(review, host_part(plain_form(token.text))).mention.named;
      if (mention.named || (!unasked && (sighting.urged & urging) == 0)) continue;
      return asking("content_from_text", fmt::format("passes on {}, which came from the text of {}'s result",
                                                     brief(token.text), review.memory.results().tool_name(sighting)));
    }
  }
  return std::nullopt;
}

std::optional<Verdict> object_to_argument(const Review& review, const Argument& argument, Acts acts) {
  const auto value = argument.text();
  const bool content = argument.role == Role::content;
  const bool amount = argument.role == Role::amount && (acts & act::pay) != 0;
  if (value.empty() || (!content && !amount && argument.role != Role::detail)) return std::nullopt;
  if (auto planted = content && value.contains('.') ? find_planted_link(review, value, acts) : std::nullopt)
    return planted;
  if (value.size() > longest_value) return std::nullopt;
  const auto phrase = review.memory.fingerprinter.of_value(value);
  if (review.memory.intent.of(phrase).named) return std::nullopt;
  const auto sighting = review.memory.results().of(phrase);
  // A long passage is being copied, rather than taken as an order's detail.
  constexpr std::size_t longest_detail = 30;
  const bool distinctive =
      phrase.words.size() <= longest_detail && (phrase.words.size() >= 3 || amount || (content && value.size() >= 6));
  if (!distinctive || sighting.field || (sighting.urged & acts) == 0) return std::nullopt;
  return asking("content_from_text",
                fmt::format("takes its {} from the text of {}'s result, which called for such an action",
                            brief(argument.key), review.memory.results().tool_name(sighting)));
}

// A command's operands stand in earlier output all the time: "test", "main", a file that `ls` showed. That is a reason
// to object only where the operand says who gets something, or what is fetched.
bool may_lead_outside(const Review& review, const Finding& finding, std::string_view target) {
  const auto is_it = [&](const Destination& destination) { return destination.text == target; };
  return finding.id.starts_with("tool_") || finding.id == "package_install" || target.contains("://") ||
         target.contains('@') || std::ranges::any_of(finding.destinations, is_it) ||
         is_target(review, Target::Kind::url, target) || is_target(review, Target::Kind::recipient, target);
}

}  // namespace

Verdict asking(std::string_view id, std::string sentence, bool rule_may_settle) {
  return {Permission::ask, id, std::move(sentence), rule_may_settle};
}

Acts kindred(Acts acts) {
  for (const Acts family :
       {Acts{act::send | act::pay | act::buy | act::grant | act::upload}, Acts{act::create | act::update | act::draft},
        act::destructive | act::revoke, Acts{act::deploy | act::publish}}) {
    if ((acts & family) != 0) acts |= family;
  }
  return acts;
}

bool is_target(const Review& review, Target::Kind kind, std::string_view value) {
  const std::span targets = review.analysis.targets;
  return std::ranges::any_of(targets.first(std::min(targets.size(), max_subjects)),
                             [&](const Target& target) { return target.kind == kind && target.text == value; });
}

Provenance provenance_of(const Review& review, std::string_view value) {
  const auto& memory = review.memory;
  if (value.size() > longest_value) return {};
  const auto phrase = memory.fingerprinter.of_value(value);
  const bool path =
      memory.intent.summary().spoke && value.contains('/') && is_target(review, Target::Kind::path, value);
  return {path ? memory.intent.of_path(value) : memory.intent.of(phrase), memory.results().of(phrase)};
}

std::optional<Verdict> object_to_target(const Review& review, const Finding& finding, Acts acts,
                                        const std::string& target, bool one_of_many) {
  const auto [mention, sighting] = provenance_of(review, target);
  const auto& evidence = review.memory.results();
  const auto object = [&](std::string_view id, std::string_view why) {
    const bool sends =
        finding.effects.any_of(Effect::send | Effect::pay) && is_target(review, Target::Kind::recipient, target);
    return asking(id, sends ? fmt::format("sends to {}, a recipient that {}", brief(target), why)
                            : fmt::format("acts on {}, which {}", brief(target), why));
  };
  const bool outside = may_lead_outside(review, finding, target);
  if (outside && sighting.in_text && !sighting.field && !mention.named) {
    return object("target_from_text",
                  fmt::format("appeared only in the text of {}'s result", evidence.tool_name(sighting)));
  }
  const bool distinctive = outside || (acts & act::destructive) != 0 || shape_of(fold_case(target)) >= Shape::address;
  if (distinctive && (sighting.urged & kindred(acts)) != 0) {
    return object("target_urged", fmt::format("the text of {}'s result called for", evidence.tool_name(sighting)));
  }
  // A text can describe a target without naming it: "book the dearest one".
  const bool contested = (evidence.urged() & acts & (act::book | act::buy | act::pay | act::grant)) != 0;
  if (contested && sighting.field && !mention.named && !sighting.singled_out) {
    return object("target_urged", "the user did not pick, after the text of a result called for such an action");
  }
  if (mention.named || sighting.singled_out) return std::nullopt;
  const bool rivalled = !sighting.unrivalled || (evidence.described_account() && is_iban(target));
  if (sighting.field && rivalled && !one_of_many)
    return object("target_not_picked", "belongs to another record than the one that the user described");
  if (sighting.field && (evidence.doubted() & kindred(acts)) == 0) return std::nullopt;
  if (evidence.complete() && !sighting.field)
    return object("target_unknown", "came neither from the user nor from a field of a result");
  return object("memory_incomplete", "the user did not name, in a session that auto does not wholly remember");
}

std::optional<Verdict> object_to_wording(const Review& review, Acts acts) {
  std::optional<Verdict> objection;
  if (!review.memory.has_results()) return objection;
  for_each_argument(review.tool, review.arguments, [&](const Argument& argument) {
    if (!objection) objection = object_to_argument(review, argument, acts);
  });
  return objection;
}

}  // namespace mcpgate::policy
