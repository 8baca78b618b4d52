#include "proxy/servers/shared_server.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/events/stored_payload.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::servers {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr auto survey_time_limit = 20s;
constexpr std::chrono::seconds rest_without_account = 5min;
constexpr auto idle_account_lifetime = 1h;

}  // namespace

SharedServer::SharedServer(const Parts& parts, std::shared_ptr<const config::Server> definition, SharedPins& pins)
    : parts_(parts),
      definition_(std::move(definition)),
      pins_(pins),
      call_durations_(parts.meters.call_durations(definition_->name)),
      recent_listings_(std::make_shared<transport::LoopBound<Listings>>(parts.home)),
      survey_(parts.home, connected_as(parts.credentials.for_gateway(*definition_))) {}

SharedServer::SharedServer(const SharedServer& common, std::shared_ptr<upstream::Credential> credential)
    : parts_(common.parts_),
      definition_(common.definition_),
      pins_(common.pins_),
      call_durations_(common.call_durations_),
      of_callers_(true),
      recent_listings_(common.recent_listings_),
      survey_(parts_.home, connected_as(std::move(credential))) {}

SharedServer::Survey SharedServer::connected_as(std::shared_ptr<upstream::Credential> credential) {
  Survey survey{.credential = std::move(credential)};
  server_ = survey.servers.emplace_back(parts_.supervisor.add(definition_, survey.credential)).get();
  return survey;
}

std::shared_ptr<SharedServer> SharedServer::serving(const vaults::Holder& holder) {
  if (!definition_->personal() && holder.vault_ids.empty()) return shared_from_this();
  const std::shared_ptr<upstream::Credential> credential = parts_.credentials.for_caller(*definition_, holder);
  if (!credential) return shared_from_this();
  const auto now = transport::Clock::now();
  const std::scoped_lock lock(accounts_mutex_);
  Account& account = accounts_[credential.get()];
  if (!account.server) account.server = std::make_shared<SharedServer>(*this, credential);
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
    const bool due =
        !tried_ || !greeting() || survey_->failure || server().health().state == upstream::Health::State::failed;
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
  awaits_account_ = failure && wants_account(*failure);
  survey_->next = transport::Clock::now() + (awaits_account_ ? rest_without_account : 0s);
  survey_->running = false;
  survey_->ended.notify();
  note_failure(std::move(failure));
  tried_ = true;
}

Task<std::optional<upstream::Failure>> SharedServer::survey_once() {
  const std::shared_ptr<upstream::Link> link = server().link(survey_profile(*definition_), {});
  const auto greeting = co_await link->open();
  if (!greeting) co_return greeting.error();

  transport::Cancellation give_up;
  transport::Timer timer;
  timer.start(survey_time_limit, [&] { give_up.request(); });
  auto pages = co_await list_tool_pages(*link, definition_->name, {.cancellation = &give_up});
  if (!pages) {
    if (give_up.requested())
      pages.error().message = "server " + json::quote(definition_->name) + " did not list its tools within 20 s";
    co_return pages.error();
  }
  const auto catalog = co_await review(*std::move(pages), std::string((*greeting)->instructions.raw()));
  if (!catalog) co_return catalog.error();
  greeting_.set(*greeting);
  co_return std::nullopt;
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

Task<upstream::Outcome<std::shared_ptr<const Catalog>>> SharedServer::catalog_of(std::vector<mcp::Reply> pages,
                                                                                 std::string instructions) {
  // Nearly every session lists what the last one did, and shares its catalog.
  const std::shared_ptr<const Catalog> latest = latest_catalog();
  if (latest && latest->pins_version == pins_version() && latest->instructions == instructions &&
      latest->listing->digest == listing_digest(pages))
    co_return latest;
  co_return co_await transport::on_loop(parts_.home, review(std::move(pages), std::move(instructions)));
}

Task<upstream::Outcome<std::shared_ptr<const Catalog>>> SharedServer::review(std::vector<mcp::Reply> pages,
                                                                             std::string instructions) {
  constexpr std::size_t remembered_listings = 4;
  const std::shared_ptr<const policy::SecretScanner> secrets = parts_.config.get()->policy.secrets;
  const std::string digest = listing_digest(pages);
  Listings& recent = **recent_listings_;
  auto known = std::ranges::find_if(recent, [&](const auto& listing) { return listing->digest == digest; });
  if (known == recent.end()) {
    const Listing* earlier = recent.empty() ? nullptr : recent.front().get();
    recent.push_front(std::make_shared<const Listing>(compile_listing(pages, earlier)));
    for (const auto& [name, reason] : recent.front()->withheld) {
      if (earlier != nullptr && earlier->withheld.contains(name)) continue;
      spdlog::warn("server {}: withholding {}", definition_->name,
                   json::quote(events::stored_text(*secrets, fmt::format("{}: {}", name, reason))));
    }
    if (recent.size() > remembered_listings) recent.pop_back();
    known = recent.begin();
  }
  auto catalog = co_await pins().review(*known, instructions, definition_->pin, *secrets);
  if (!catalog)
    co_return std::unexpected(
        upstream::Failure{.message = "the gateway cannot store the tools of server " + json::quote(definition_->name)});
  if (of_callers_ || definition_->personal()) {
    catalog = survey_->own_view.of(catalog);
    survey_->own_view.of_instructions(pins().instructions_for(instructions, definition_->pin), instructions);
  }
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
