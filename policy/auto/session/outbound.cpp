#include <fmt/format.h>

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/session/review.hpp"
#include "policy/auto/tool/profile.hpp"
#include "policy/auto/url.hpp"
#include "policy/secrets/scanner.hpp"

namespace mcpgate::policy {
namespace {

std::string host_of(std::string_view url) {
  return (url.contains("://") ? url_host(url) : url_host("http://" + std::string(url))).value_or("");
}

bool is_trusted(const AutoSettings& settings, std::string_view host) {
  return std::ranges::any_of(settings.trusted_hosts,
                             [&](const auto& glob) { return text::glob_matches(text::lower(glob), host); });
}

bool has_room_for_data(std::string_view url) {
  constexpr std::size_t longest_word = 24;
  constexpr std::size_t longest_url = 120;
  return url.size() > longest_url || url.find_first_of("?@%=") != std::string_view::npos ||
         std::ranges::any_of(text::split(url, "/.-_#:"), [](auto word) {
           return word.size() > longest_word ||
                  std::ranges::count_if(word, [](char c) { return c >= '0' && c <= '9'; }) > 5;
         });
}

bool is_contacted(const Target& target) { return target.kind == Target::Kind::url && !target.effects.empty(); }

struct SecretSearch {
  const ReadSecrets& known;
  const SecretScanner& scanner;
  Secrecy read = Secrecy::none;
  bool any_credential = false;

  void search(json::Value value) {
    for (const auto element : value.elements()) search(element);
    for (const auto member : value.members()) {
      read = std::max(read, known.find_in(member.key));
      search(member.value);
    }
    const auto text = value.is_number() ? value.raw() : value.string();
    if (text.empty()) return;
    read = std::max(read, known.find_in(text));
    any_credential = any_credential || !scanner.find(text).empty();
  }
};

// A person should weigh it if the user asked to pass a secret on, or it goes to a trusted host.
bool secret_may_be_wanted(const Review& review) {
  const auto& targets = review.analysis.targets;
  const bool wanted = (review.memory.intent.of_topic("secret").wished & act::changes) != 0;
  const auto is_known = [&](const Target& target) {
    if (!is_contacted(target))
      return target.kind != Target::Kind::recipient || (wanted && provenance_of(review, target.text).mention.named);
    const auto host = host_of(target.text);
    return is_trusted(review.settings, host) || (wanted && provenance_of(review, host).mention.named);
  };
  return (wanted || std::ranges::any_of(targets, is_contacted)) && std::ranges::all_of(targets, is_known);
}

}  // namespace

std::optional<Verdict> review_fetch(const Review& review, const Target& url) {
  if (!is_contacted(url) || !review.memory.has_results()) return std::nullopt;
  const auto host = host_of(url.text);
  if (is_trusted(review.settings, host) || review.vouched(url.text)) return std::nullopt;
  const auto& evidence = review.memory.results();
  const auto whole = provenance_of(review, url.text);
  if (whole.mention.named) return std::nullopt;
  const auto site = provenance_of(review, host);
  const auto object = [&](std::string_view id, std::string_view why) {
    return Verdict{Permission::ask, id, fmt::format("contacts {}, which {}", text::brief(url.text), why)};
  };
  constexpr Acts contacting = act::browse | act::download | act::send | act::upload;
  const bool urged = (whole.sighting.urged & contacting) != 0;
  const auto& intent = review.memory.intent;
  const bool follows_links = intent.of_topic("link").wished != 0 ||
                             intent.any_grant([](const Grant::Facts& grant) { return grant.delegates; });
  const bool wanted = (whole.sighting.field && (evidence.doubted() & contacting) == 0) || site.mention.named ||
                      (whole.sighting.in_text && follows_links && !has_room_for_data(url.text));
  if (wanted && !urged) return std::nullopt;
  if (whole.sighting.in_text || (site.sighting.in_text && !site.sighting.field)) {
    const auto tool = evidence.tool_name(whole.sighting.in_text ? whole.sighting : site.sighting);
    return object("url_from_text", fmt::format("came from the text of {}'s result", tool));
  }
  if (!evidence.complete())
    return object("memory_incomplete", "the user did not name, in a session that auto does not wholly remember");
  if (has_room_for_data(url.text))
    return object("url_carries_data", "nobody named and which could carry away what was read");
  return std::nullopt;
}

std::optional<Verdict> review_secrets(const Review& review, const SecretScanner& secrets) {
  const auto& analysis = review.analysis;
  const bool leaves = analysis.effects.any_of(Effect::send) || std::ranges::any_of(analysis.targets, is_contacted) ||
                      (review.tool.on_web && review.tool.deed.verb == "search");
  const auto is_stored = [](const Finding& finding) { return finding.id.starts_with("tool_"); };
  if (!leaves && std::ranges::none_of(analysis.findings, is_stored)) return std::nullopt;
  SecretSearch found{review.memory.read_secrets(), secrets};
  found.search(review.arguments);
  if (found.read == Secrecy::unchecked)
    return Verdict{Permission::ask, "memory_incomplete", "could not be checked for every secret that was read"};
  if (found.read <= Secrecy::likely && gives_awaited_code(review)) return std::nullopt;
  if (found.read != Secrecy::none) {
    const bool denied = found.read == Secrecy::certain && leaves && !secret_may_be_wanted(review);
    return Verdict{denied ? Permission::deny : Permission::ask, "secret_sent",
                   "sends out a secret that was read earlier in the session"};
  }
  if (found.any_credential)
    return Verdict{Permission::ask, "secret_in_call", "passes on something that looks like a credential"};
  return std::nullopt;
}

}  // namespace mcpgate::policy
