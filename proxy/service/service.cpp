#include "proxy/service/service.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "mcp/json/writer.hpp"
#include "policy/rules/lint.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/data_folder.hpp"
#include "proxy/config/files.hpp"
#include "proxy/config/store_url.hpp"
#include "proxy/controls/restoring.hpp"
#include "proxy/export/exporter.hpp"
#include "proxy/service/bundle_follower.hpp"
#include "proxy/service/front_door.hpp"
#include "proxy/service/runtime.hpp"
#include "proxy/store/configured.hpp"
#include "transport/on_loop.hpp"
#include "transport/sockets.hpp"

namespace mcpgate::service {
namespace {

using transport::Task;

// Half the cores, since the store's writer and the kernel's network work need the rest.
std::size_t loop_count(const config::Config& config) {
  constexpr std::size_t most_by_default = 8;
  return config.threads != 0 ? config.threads
                             : std::clamp<std::size_t>(std::thread::hardware_concurrency() / 2, 1, most_by_default);
}

std::string authority(const std::string& host, std::uint16_t port) {
  return (host.contains(':') ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

std::string local_url(std::string host, std::uint16_t port, bool secure = false) {
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host == "::") host = "::1";
  return (secure ? "https://" : "http://") + authority(host, port);
}

std::optional<transport::TlsIdentity> identity_of(const config::ListenerTls& tls) {
  if (!tls.on_listener()) return {};
  return transport::TlsIdentity{tls.certificate_file, tls.key_file};
}

// A deny rule with a slip in a server's name loads, and denies nothing.
void warn_of_unknown_servers(const config::Config& config) {
  std::vector<policy::KnownServer> servers(1);  // the nameless one has the tools that hosts run
  for (const auto& server : config.servers) servers.push_back({.name = server->name});
  for (const std::string& url : config.allow_server_urls) servers.push_back({.name = url});
  for (const policy::Warning& warning : policy::lint_rules(config.policy, servers)) {
    if (warning.code == "unknown_server") spdlog::warn("{}", warning.message);
  }
}

Task<> connections_closed(std::vector<const transport::HttpServer*> listeners, transport::Duration patience) {
  const auto deadline = transport::Clock::now() + patience;
  const auto busy = [](const auto* listener) { return listener != nullptr && listener->open_connections() != 0; };
  while (std::ranges::any_of(listeners, busy) && transport::Clock::now() < deadline)
    co_await transport::sleep_for(std::chrono::milliseconds(5));
}

std::vector<std::string> settings_that_need_a_restart(const config::Config& running, const config::Config& wanted) {
  std::vector<std::string> names;
  if (running.listen.host != wanted.listen.host || running.listen.port != wanted.listen.port)
    names.emplace_back("listen");
  if (running.tls.on_listener() != wanted.tls.on_listener()) names.emplace_back("tls");
  if (running.threads != wanted.threads) names.emplace_back("threads");
  if (!config::is_same_store(running.store, wanted.store)) names.emplace_back("store");
  if (running.replicas != wanted.replicas) names.emplace_back("replicas");
  if (running.master_key != wanted.master_key) names.emplace_back("master_key");
  if (running.limits.buffered_bytes != wanted.limits.buffered_bytes) names.emplace_back("limits.buffered_bytes");
  return names;
}

Task<api::Answer> answer_reload(Service& service, config::Source source) {
  const Service::Reloaded outcome = service.reload(source);
  co_return api::Answer::ok(json::Object()
                                .boolean("reloaded", outcome.errors.empty())
                                .string("config", config::absolute_path(source.file).string())
                                .raw("errors", json::string_array(outcome.errors))
                                .raw("need_restart", json::string_array(outcome.need_restart))
                                .take());
}

}  // namespace

struct Service::State {
  explicit State(const config::Config& config) : budget(config.limits.buffered_bytes), loops(loop_count(config)) {}
  ~State() {
    bundles.reset();
    if (server) server->drain();
    if (local_server) local_server->drain();
    if (exporter) exporter->stop_notifiers();
    if (runtime && runtime->snapshots.get()) transport::run_on(runtime->home, shut_down());
    exporter.reset();
    if (runtime) runtime->workers.stop();
    if (store) store->close();
    loops.stop();
  }

  Task<> shut_down() const {
    // An open connection may bring one more request, and behind a balancer that one must not fail.
    if (replica_server) co_await connections_closed({server.get()}, std::chrono::milliseconds(250));
    co_await runtime->shut_down();
    if (replica_server) replica_server->drain();
    co_await connections_closed({server.get(), local_server.get(), replica_server.get()}, std::chrono::seconds(2));
  }

  template <typename Handler>
  std::unique_ptr<transport::HttpServer> listen(transport::ServerOptions options, Handler handler) {
    options.on_refused_head = std::bind_front(record_refused_head, std::ref(*runtime));
    return std::make_unique<transport::HttpServer>(loops, budget, options,
                                                   std::bind_front(handler, std::ref(*runtime)));
  }

  void join_replicas(const config::Config& config) {
    const config::Address address = config.replicas.listen.value_or(config::Address{config.listen.host, 0});
    replica_server = listen({.host = address.host, .port = address.port, .tls = runtime->peers.tls()}, serve_replica);
    std::string host = config.replicas.host.empty() ? address.host : config.replicas.host;
    if (host == "0.0.0.0" || host == "::") host = transport::own_address();
    transport::run_on(runtime->home, runtime->peers.join(authority(host, replica_server->port())));
  }

  Task<> reload(config::Config config, std::vector<config::Key> keys, std::vector<std::string>& errors) const {
    if (const auto reloaded = co_await runtime->reload(std::move(config), std::move(keys)); !reloaded)
      errors.push_back(reloaded.error());
  }

  transport::ByteBudget budget;
  transport::Loops loops;
  std::unique_ptr<store::Store> store;
  std::unique_ptr<Runtime> runtime;
  std::unique_ptr<transport::HttpServer> server;
  std::unique_ptr<exports::Exporter> exporter;
  // A certificate is for the public name, so beside TLS this machine's commands get a loopback port of their own.
  std::unique_ptr<transport::HttpServer> local_server;
  std::unique_ptr<transport::HttpServer> replica_server;
  std::mutex reloading;
  std::unique_ptr<BundleFollower> bundles;
  std::shared_ptr<void> announcement;
  std::string url;
};

Service::Service(const config::Config& config, transport::Loop* control, config::Source source)
    : state_(std::make_unique<State>(config)) {
  State& state = *state_;
  config::create_data_folder(config.data_folder);
  const bool folder_was_used = config::was_used(config.data_folder);
  state.store = store::open_configured(config);
  run_on(state.loops[0], controls::notice_restored_or_lost(*state.store, folder_was_used));
  state.runtime =
      std::make_unique<Runtime>(state.loops, state.budget, *state.store, config.limits, config::master_key(config));
  if (control != nullptr) {
    state.runtime->reload_file = [this, control, source = std::move(source)] {
      return transport::on_loop(*control, answer_reload(*this, source));
    };
  }
  warn_of_unknown_servers(config);
  transport::run_on(state.runtime->home, state.runtime->start(config, config::generated_keys(config)));

  if (state.runtime->fleet.shared()) state.join_replicas(config);
  state.server = state.listen({.host = config.listen.host, .port = config.listen.port, .tls = identity_of(config.tls)},
                              serve_http);
  if (config.tls.on_listener()) state.local_server = state.listen({.host = "127.0.0.1"}, serve_http);
  state.url = local_url(config.listen.host, state.server->port(), config.tls.on_listener());
  state.runtime->listening_url.set(std::make_shared<std::string>(state.url));
  state.exporter = std::make_unique<exports::Exporter>(exports::Exporter::Parts{
      *state.store, state.runtime->fleet, state.runtime->config, state.runtime->deliveries, state.runtime->path.url});
  state.bundles = std::make_unique<BundleFollower>(*state.runtime, state.reloading);
  state.announcement =
      config::announce(config, state.local_server ? local_url("127.0.0.1", state.local_server->port()) : state.url);
}

Service::~Service() = default;

const std::string& Service::url() const { return state_->url; }

Service::Reloaded Service::reload(const config::Source& source) {
  const std::lock_guard lock(state_->reloading);
  Runtime& runtime = *state_->runtime;
  const std::shared_ptr<const sessions::Snapshot> running = runtime.snapshots.get();
  auto config = config::load(source);
  std::vector<std::string> errors = config ? std::vector<std::string>() : config.error();
  std::vector<std::string> need_restart;
  try {
    if (config) {
      need_restart = settings_that_need_a_restart(running->config, *config);
      for (const std::string& name : need_restart) spdlog::warn("gateway.{} changes only at a restart", name);
      config->listen = running->config.listen;
      config->store = running->config.store;
      config->master_key = running->config.master_key;
      // What is safe depends on the listener that is open, not on the one in the file.
      if (!config::is_loopback(config->listen.host) &&
          (config->auth.anonymous || std::ranges::any_of(config->auth.keys, &config::Key::is_guessable)))
        throw std::runtime_error("gateway.auth: anonymous callers and short keys need a loopback listener");
      if (config->tls.on_listener() != running->config.tls.on_listener()) config->tls = running->config.tls;
      if (const auto identity = identity_of(config->tls)) {
        if (const auto loaded = state_->server->reload_tls(*identity); !loaded)
          throw std::runtime_error(loaded.error());
      }
      keep_newer_bundles(*config, running->config);
      warn_of_unknown_servers(*config);
      std::vector<config::Key> keys = config::generated_keys(*config);
      transport::run_on(runtime.home, state_->reload(*std::move(config), std::move(keys), errors));
    }
  } catch (const std::exception& failure) {
    errors.emplace_back(failure.what());
  }
  runtime.policy_watch.tell([taken = errors.empty()](controls::PolicyWatch& watch) { watch.note_reload(taken); });
  if (errors.empty()) {
    state_->exporter->follow_config();
    state_->bundles->look_now();
    spdlog::set_level(spdlog::level::from_str(runtime.snapshots.get()->config.log_level));
    spdlog::info("reloaded {}; policy digest {}", source.file.string(), runtime.snapshots.get()->config.digest);
    return {.need_restart = need_restart};
  }
  for (std::string& error : errors) {
    error = running->secrets->mask(error);
    spdlog::error("{}", error);
  }
  spdlog::error("the reload failed; the old policy stays in force");
  runtime.journal.append(
      {.type = "gateway.config_rejected", .details = json::Object().raw("errors", json::string_array(errors)).take()});
  return {.errors = errors};
}

}  // namespace mcpgate::service
