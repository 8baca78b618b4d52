#include "proxy/service/scrape.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "proxy/checkers/panel.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/followed_bundle.hpp"
#include "proxy/config/version.hpp"
#include "proxy/export/progress.hpp"
#include "proxy/fleet/fleet.hpp"
#include "proxy/servers/shared_server.hpp"
#include "proxy/service/runtime.hpp"
#include "transport/child_process.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::service {
namespace {

// Values that their owners keep anyway. They are read afresh for each scrape, so what a reload removes is gone.
class Readings {
 public:
  void add(const std::string& name, const std::string& help, auto value, const prometheus::Labels& labels = {}) {
    const auto number = static_cast<double>(value);
    if (name.ends_with("_total")) {
      prometheus::BuildCounter().Name("mcpgate_" + name).Help(help).Register(registry_).Add(labels).Increment(number);
    } else {
      prometheus::BuildGauge().Name("mcpgate_" + name).Help(help).Register(registry_).Add(labels).Set(number);
    }
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
};

void read_servers(const sessions::Snapshot& snapshot, Readings& readings) {
  for (const auto& [name, shared] : snapshot.servers) {
    const upstream::Health health = shared->server().health();
    const bool serves_users = shared->awaits_account() && shared->definition().personal();
    const bool failed =
        !serves_users && (health.state == upstream::Health::State::failed || !shared->survey_fault().empty());
    readings.add("server_up", "Whether the server is ready.", shared->tried() && !failed, {{"server", name}});
    readings.add("server_connections", "Live processes or sessions of the server.", health.connections,
                 {{"server", name}});
  }
}

void read_policy_sources(const sessions::Snapshot& snapshot, const api::BundleFaults& faults, Readings& readings) {
  for (const auto& [id, member] : snapshot.checkers->members()) {
    const prometheus::Labels checker{{"checker", id}};
    readings.add("checker_up", "Whether the checker's last answer was valid.", !member->failing, checker);
    readings.add("checks_total", "Questions put to the checker.", member->checks.load(), checker);
    readings.add("check_failures_total", "Questions that got no valid answer in time.", member->failures.load(),
                 checker);
  }
  for (const auto& followed : snapshot.config.bundles) {
    const prometheus::Labels bundle{{"bundle", followed->bundle->name}};
    readings.add("bundle_version", "The version in force.", followed->bundle->version, bundle);
    readings.add("bundle_up", "Whether the last look for a newer version worked.",
                 !faults.contains(followed->identity()), bundle);
  }
}

void read_deliveries(const exports::Deliveries& deliveries, store::Seq head, Readings& readings) {
  for (const auto& [name, progress] : deliveries.sinks) {
    if (progress->elsewhere) continue;
    const prometheus::Labels sink{{"sink", name}};
    readings.add("sink_up", "Whether the sink's last delivery worked.", !progress->failing, sink);
    readings.add("sink_lag_events", "Events that the sink has yet to deliver.",
                 std::max<store::Seq>(head - progress->delivered, 0), sink);
    readings.add("sink_rejected_events_total", "Events that the receiver would not take.", progress->rejected.load(),
                 sink);
  }
  for (const auto& [name, progress] : deliveries.notifiers) {
    if (progress->elsewhere) continue;
    const prometheus::Labels notifier{{"notifier", name}};
    readings.add("notifier_up", "Whether the last notification got through.", !progress->failing, notifier);
    readings.add("notifications_dropped_total", "Notifications that were given up.", progress->rejected.load(),
                 notifier);
  }
}

}  // namespace

bool metrics_open_to_all(const config::Config& config) {
  return config.monitoring.anonymous_metrics.value_or(config::is_loopback(config.listen.host) &&
                                                      config.public_url.empty() && config.allowed_hosts.empty());
}

transport::Task<std::string> scrape(Runtime& runtime) {
  const std::size_t open_asks = co_await runtime.asks.ask(std::mem_fn(&asks::Asks::open_count));
  const controls::PolicyWatch::Reading policy =
      co_await runtime.policy_watch.ask(std::mem_fn(&controls::PolicyWatch::reading));
  const std::shared_ptr<const sessions::Snapshot> snapshot = runtime.snapshots.get();
  const config::Limits& limits = snapshot->config.limits;
  const store::Store& store = runtime.store;

  Readings readings;
  readings.add("build_info", "The running version.", 1, {{"version", std::string(config::version())}});
  readings.add("replicas", "Replicas that share the store.", runtime.fleet.size());
  readings.add("leader", "Whether this replica feeds the sinks and keeps up the log.", runtime.fleet.leads());
  readings.add("policy_info", "The policy in force.", 1, {{"digest", snapshot->config.digest}});
  readings.add("policies", "Different policies in force among the replicas.", policy.policies);
  readings.add("reload_ok", "Whether the last reload was taken.", policy.last_reload_taken);
  readings.add("reloads_rejected_total", "Reloads that were rejected.", policy.rejected_reloads);
  readings.add("stops", "Stops in force.", runtime.stops_in_force.get()->size());
  readings.add("open_asks", "Asks that await an answer.", open_asks);
  readings.add("sessions", "Live sessions.", runtime.sessions.size());
  readings.add("sessions_limit", "The most sessions.", limits.sessions);
  readings.add("session_memory_bytes", "What auto remembers of the sessions.", runtime.memories.bytes());
  readings.add("processes", "Child processes.", transport::ChildProcess::living());
  readings.add("processes_limit", "The most processes of stdio servers.", limits.stdio_processes);
  readings.add("buffered_bytes", "Bytes of messages in memory.", runtime.budget.used());
  readings.add("buffered_limit_bytes", "The most bytes of messages in memory.", limits.buffered_bytes);
  readings.add("log_events_total", "Events in the log.", store.head());
  readings.add("store_up", "Whether the store can be written.", !store.fault());
  readings.add("store_write_delay_seconds", "How long the write that is under way has taken.",
               config::Seconds(store.write_delay()).count());
  readings.add("store_faults_total", "Writes to the store that failed.", store.failed_writes());
  for (const auto& [kind, count] : runtime.refusals.totals())
    readings.add("refusals_total", "Requests refused before they were calls.", count, {{"kind", kind}});
  read_servers(*snapshot, readings);
  read_policy_sources(*snapshot, *runtime.bundle_faults.get(), readings);
  read_deliveries(*runtime.deliveries.get(), store.head(), readings);
  co_return runtime.meters.text() + readings.text();
}

}  // namespace mcpgate::service
