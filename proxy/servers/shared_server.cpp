#include "proxy/servers/shared_server.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/config/project.hpp"
#include "proxy/events/stored_payload.hpp"
#include "proxy/servers/views.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::servers {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr std::chrono::seconds rest_without_account = 5min;
constexpr auto fresh_survey = 10s;
constexpr std::size_t most_short_listings = 64;
constexpr auto idle_account_lifetime = 1h;

}  // namespace

SharedServer::SharedServer(const Parts& parts, std::shared_ptr<const config::Server> definition, SharedPins& pins)
    : parts_(parts),
      definition_(std::move(definition)),
      pins_(pins),
      call_durations_(parts.meters.call_durations(definition_->name)),
      recent_listings_(std::make_shared<transport::LoopBound<Listings>>(parts.home)),
      survey_(parts.home, connected_as(parts.credentials.for_gateway(*definition_))) {}

SharedServer::SharedServer(const SharedServer& common, std::shared_ptr<upstream::Credential> credential,
                           std::string_view project)
    : parts_(common.parts_),
      definition_(project.empty()
                      ? common.definition_
                      : std::make_shared<const config::Server>(config::in_project(*common.definition_, project))),
      pins_(common.pins_),
      call_durations_(common.call_durations_),
      of_callers_(true),
      recent_listings_(common.recent_listings_),
      survey_(parts_.home, connected_as(std::move(credential))) {
  // This spares a project's first session a second start of the server.
  if (!project.empty() && !definition_->personal()) greeting_.set(common.greeting());
}

SharedServer::Survey SharedServer::connected_as(std::shared_ptr<upstream::Credential> credential) {
  Survey survey{.credential = std::move(credential)};
  server_ = survey.servers.emplace_back(parts_.supervisor.add(definition_, survey.credential)).get();
  return survey;
}

std::shared_ptr<SharedServer> SharedServer::serving(const vaults::Holder& holder) {
  const std::string_view project = definition_->follows_project ? holder.project : "";
  if (!definition_->personal() && holder.vault_ids.empty() && project.empty()) return shared_from_this();
  const std::shared_ptr<upstream::Credential> credential = parts_.credentials.for_caller(*definition_, holder);
  if (!credential && project.empty()) return shared_from_this();
  const auto now = transport::Clock::now();
  const std::scoped_lock lock(accounts_mutex_);
  Account& account = accounts_[{credential.get(), std::string(project)}];
  if (!account.server) account.server = std::make_shared<SharedServer>(*this, credential, project);
  account.last_used = now;
  if (now >= next_sweep_) {
    next_sweep_ = now + 1min;
    std::erase_if(accounts_, [&](const auto& entry) {
      return entry.second.server.use_count() == 1 && now - entry.second.last_used > idle_account_lifetime;
    });
  }
  return account.server;
}

void SharedServer::follow_credential() {
  auto credential = parts_.credentials.for_gateway(*definition_);
  if (credential == survey_->credential) return;
  server_ = survey_->servers.emplace_back(parts_.supervisor.add(definition_, credential)).get();
  survey_->credential = std::move(credential);
  greeting_.set(nullptr);
  survey_->next = {};
  survey_->watch_interrupted.notify();
}

bool SharedServer::wants_account(const upstream::Failure& failure) const {
  return failure.cause == upstream::Failure::Cause::authentication &&
         (definition_->personal() || definition_->auth.type == config::ServerAuth::Type::oauth);
}

void SharedServer::start() { transport::spawn(watch(shared_from_this())); }

void SharedServer::retire() {
  survey_->retired = true;
  survey_->watch_interrupted.notify();
}

Task<> SharedServer::watch(std::shared_ptr<SharedServer> /*self*/) {
  while (!survey_->retired) {
    const bool is_stale = transport::Clock::now() - survey_->last >= fresh_survey && watched_.exchange(false);
    const bool due = is_stale || survey_->misses_tools || !tried_ || !greeting() || survey_->failure ||
                     server().health().state == upstream::Health::State::failed;
    if (!survey_->running && due && transport::Clock::now() >= survey_->next) co_await survey();
    if (!survey_->retired) co_await survey_->watch_interrupted.wait_until(transport::Clock::now() + 2s);
  }
}

Task<> SharedServer::survey() {
  survey_->running = true;
  transport::Timer patience;
  patience.start(survey_time_limit, [this] { tried_ = true; });
  std::optional<upstream::Failure> failure;
  for (const upstream::Server* surveyed = nullptr; surveyed != server_;) {
    surveyed = server_;
    try {
      failure = co_await survey_once();
    } catch (const std::exception& thrown) {
      failure = listing_failure(definition_->name, thrown);
    }
  }
  // A server that needs a project may well refuse the empty folder that stands in for one.
  awaits_account_ = failure && (wants_account(*failure) || (definition_->needs_project && !of_callers_));
  survey_->next = transport::Clock::now() + (awaits_account_ ? rest_without_account : 0s);
  survey_->running = survey_->misses_tools = false;
  survey_->last = transport::Clock::now();
  survey_->ended.notify();
  note_failure(std::move(failure));
  tried_ = true;
}

Task<std::optional<upstream::Failure>> SharedServer::survey_once() {
  const bool in_both_eras = survey_->wants_legacy_era || definition_->type == config::Server::Type::stdio;
  const auto found = co_await survey_variants(server(), *definition_, in_both_eras);
  if (!found) co_return found.error();
  const bool first_survey = !pins().taken();
  const std::string digest = co_await digest_of(found->front().pages);
  if (first_survey) survey_->first_digest = digest;
  // The other era is still a first sight, unless the server has changed since it was pinned.
  const bool first_of_legacy = in_both_eras && std::exchange(survey_->first_digest, {}) == digest;
  std::set<std::string> names;
  for (const Surveyed& listed : *found) {
    const auto catalog = co_await review(listed, co_await digest_of(listed.pages),
                                         first_survey || (first_of_legacy && listed.variant.legacy));
    if (!catalog) co_return catalog.error();
    for (const ListedTool& entry : (*catalog)->listing->tools) names.insert(entry.tool->name);
  }
  if (!of_callers_ && !definition_->personal() && pins().note_removals(names)) survey_->short_listings.clear();
  // The variants with views come last in each era, and their greetings offer the most.
  const auto last_modern = std::ranges::find_if(*found, [](const Surveyed& one) { return one.variant.legacy; }) - 1;
  legacy_greeting_.set(found->back().variant.legacy ? found->back().greeting : nullptr);
  greeting_.set(last_modern->greeting);
  co_return std::nullopt;
}

std::shared_ptr<const upstream::Greeting> SharedServer::greeting_for(mcp::Revision caller) const {
  std::shared_ptr<const upstream::Greeting> best = greeting();
  std::shared_ptr<const upstream::Greeting> legacy = best && !is_modern(caller) ? legacy_greeting_.get() : nullptr;
  return legacy ? legacy : best;
}

// A session may be listed fewer tools for its capabilities or its account, so only a survey can show a removal.
void SharedServer::note_missing_tools(const Catalog& listed) {
  const std::shared_ptr<const Catalog> before = latest_catalog();
  if (!before || definition_->personal() || survey_->short_listings.size() >= most_short_listings) return;
  const auto is_missing = [&](const Catalog::Entry& entry) { return listed.find(entry.tool->name) == nullptr; };
  if (std::ranges::any_of(before->entries, is_missing) && survey_->short_listings.insert(listed.listing->digest).second)
    survey_->misses_tools = true;
}

void SharedServer::note_failure(std::optional<upstream::Failure> failure) {
  if (failure) failure->message = events::stored_text(*parts_.config.get()->policy.secrets, failure->message);
  survey_fault_.set(std::make_shared<std::string>(failure ? failure->message : ""));
  survey_->failure = std::move(failure);
  const bool failing = survey_->failure && !awaits_account_;
  // A caller's own failures are recorded in their session.
  if (std::exchange(survey_->reported_failing, failing) == failing || survey_->retired || of_callers_) return;

  json::Object details;
  details.string("server", definition_->name);
  if (failing) {
    spdlog::warn("{}", survey_->failure->message);
    details.string("message", survey_->failure->message);
  } else {
    spdlog::info("server {} is back", definition_->name);
    parts_.lists_changed();
  }
  parts_.journal.append({.type = failing ? "gateway.server_failed" : "gateway.server_recovered",
                         .facets = {.server = definition_->name},
                         .details = details.take()});
}

Task<std::optional<upstream::Failure>> SharedServer::await_survey() {
  if (greeting()) co_return std::nullopt;
  co_return co_await transport::on_loop(parts_.home, join_survey());
}

Task<std::optional<upstream::Failure>> SharedServer::join_survey() {
  if (survey_->running) {
    co_await survey_->ended.wait();
  } else if (!greeting()) {
    co_await survey();
  }
  co_return greeting() ? std::nullopt : survey_->failure;
}

Task<> SharedServer::await_era(mcp::Revision caller) {
  if (is_modern(caller) || met_legacy_host_ || definition_->type == config::Server::Type::stdio) co_return;
  co_await transport::on_loop(parts_.home, survey_legacy_era());
}

Task<> SharedServer::survey_legacy_era() {
  while (survey_->running) co_await survey_->ended.wait();
  const bool may_have_both =
      greeting() && is_modern(greeting()->revision) && !definition_->shared && !definition_->revision;
  if (!std::exchange(survey_->wants_legacy_era, true) && may_have_both) co_await survey();
  met_legacy_host_ = true;
}

Task<std::string> SharedServer::digest_of(const std::vector<mcp::Reply>& pages) const {
  co_return co_await parts_.workers.scan(size_of_pages(pages), definition_->name,
                                         [&] { return listing_digest(pages); });
}

Task<upstream::Outcome<std::shared_ptr<const Catalog>>> SharedServer::catalog_of(
    std::vector<mcp::Reply> pages, std::shared_ptr<const upstream::Greeting> on_link, bool shows_views) {
  co_await await_era(on_link->revision);
  std::string digest = co_await digest_of(pages);
  // Nearly every session lists what the last one did, and shares its catalog.
  const std::shared_ptr<const Catalog> latest = latest_catalog();
  if (latest && latest->pins_version == pins_version() && latest->instructions == on_link->instructions.raw() &&
      latest->listing->digest == digest)
    co_return latest;
  const std::shared_ptr<const upstream::Greeting> best = greeting();
  const Variant variant{.legacy = best && is_modern(best->revision) && !is_modern(on_link->revision),
                        .apps = shows_views && !definition_->shared && mentions_views(pages)};
  co_return co_await transport::on_loop(
      parts_.home, review({variant, std::move(on_link), std::move(pages)}, std::move(digest), false));
}

Task<std::shared_ptr<const Listing>> SharedServer::compiled(const std::vector<mcp::Reply>& pages, std::string digest) {
  constexpr std::size_t remembered_listings = 4;
  Listings& recent = **recent_listings_;
  const auto known = std::ranges::find_if(recent, [&](const auto& listing) { return listing->digest == digest; });
  if (known != recent.end()) co_return *known;
  const std::shared_ptr<const Listing> earlier = recent.empty() ? nullptr : recent.front();
  const auto listing = co_await parts_.workers.run_if(
      size_of_pages(pages) >= transport::Workers::large_to_judge, definition_->name,
      [&] { return std::make_shared<const Listing>(compile_listing(pages, *definition_, earlier.get())); });
  for (const auto& [name, reason] : listing->withheld) {
    if (earlier && earlier->withheld.contains(name)) continue;
    const std::string words = fmt::format("{}: {}", name, reason);
    spdlog::warn("server {}: withholding {}", definition_->name,
                 json::quote(events::stored_text(*parts_.config.get()->policy.secrets, words)));
  }
  recent.push_front(listing);
  if (recent.size() > remembered_listings) recent.pop_back();
  co_return listing;
}

Task<upstream::Outcome<std::shared_ptr<const Catalog>>> SharedServer::review(Surveyed listed, std::string digest,
                                                                             bool first_survey) {
  const std::shared_ptr<const policy::SecretScanner> secrets = parts_.config.get()->policy.secrets;
  const std::string instructions(listed.greeting->instructions.raw());
  const std::shared_ptr<const Listing> listing = co_await compiled(listed.pages, std::move(digest));
  auto catalog =
      co_await pins().review(listing, {listed.variant, instructions, definition_->pin, first_survey}, *secrets);
  if (!catalog)
    co_return std::unexpected(
        upstream::Failure{.message = "the gateway cannot store the tools of server " + json::quote(definition_->name)});
  if (of_callers_ || definition_->personal()) {
    catalog = survey_->own_view.of(catalog);
    survey_->own_view.of_instructions(pins().instructions_for(instructions, definition_->pin), instructions);
  }
  note_missing_tools(*catalog);
  latest_catalog_.set(catalog);
  co_return catalog;
}

Task<std::string> SharedServer::pinned_instructions(std::string current) {
  return transport::on_loop(parts_.home, shown_instructions(std::move(current)));
}

Task<std::string> SharedServer::shown_instructions(std::string current) {
  std::string pinned = pins().instructions_for(current, definition_->pin);
  co_return of_callers_ || definition_->personal() ? survey_->own_view.of_instructions(std::move(pinned), current)
                                                   : pinned;
}

}  // namespace mcpgate::servers
