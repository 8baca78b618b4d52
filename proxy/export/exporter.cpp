#include "proxy/export/exporter.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "policy/secrets/scanner.hpp"
#include "proxy/export/follower.hpp"
#include "proxy/export/notifiers.hpp"
#include "proxy/export/notify_command.hpp"
#include "proxy/export/sinks.hpp"
#include "proxy/fleet/fleet.hpp"
#include "proxy/store/record.hpp"

namespace mcpgate::exports {
namespace {

std::unique_ptr<Destination> destination_of(const config::Sink& sink) {
  switch (sink.type) {
    case config::Sink::Type::standard_output: return stdout_sink();
    case config::Sink::Type::file: return file_sink(sink);
    case config::Sink::Type::syslog: return syslog_sink(sink);
    default: return http_sink(sink);
  }
}

Course course_of(const config::Sink& sink, const Exporter::Parts& /*parts*/) {
  return {.table = sink_cursors_table,
          .query = {.limit = 4096, .render = store::export_line},
          .start = sink.start_at,
          .destination = destination_of(sink)};
}

Course course_of(const config::Notifier& notifier, const Exporter::Parts& parts) {
  const bool is_webhook = notifier.type == config::Notifier::Type::webhook;
  return {.table = notifier_cursors_table,
          .query = {.limit = 1000,
                    .types = is_webhook ? webhook_event_types() : std::vector<std::string>{"session.status_idle"}},
          .is_notifier = true,
          .destination = is_webhook ? webhook_notifier(notifier) : ask_notifier(notifier, parts.store, parts.url)};
}

// The old follower of a name has ended, and saved its cursor, before the new one starts.
template <typename Settings>
auto reconcile(std::vector<Exporter::Running<Settings>>& running, const std::vector<Settings>& wanted,
               std::string_view noun, const Exporter::Parts& parts) {
  std::erase_if(running, [&](const auto& one) { return std::ranges::count(wanted, one.settings) == 0; });
  for (const Settings& settings : wanted) {
    if (std::ranges::count(running, settings, &Exporter::Running<Settings>::settings) != 0) continue;
    Course course = course_of(settings, parts);
    course.name = settings.name;
    course.warn = [&parts, noun, name = settings.name](const std::string& message) {
      spdlog::warn("{} {}: {}", noun, name, parts.config.get()->policy.secrets->mask(message));
    };
    if (parts.fleet.shared()) course.leads = [&parts] { return parts.fleet.leads(); };
    running.push_back({settings, std::make_shared<Follower>(parts.store, std::move(course))});
  }
  std::map<std::string, std::shared_ptr<const Progress>> progress;
  for (const auto& one : running) progress[one.settings.name] = one.follower->progress();
  return progress;
}

}  // namespace

Exporter::Exporter(Parts parts) : parts_(std::move(parts)) { follow_config(); }

Exporter::~Exporter() {
  for (const auto& sink : sinks_) sink.follower->finish(std::chrono::seconds(3));
}

void Exporter::follow_config() {
  const std::shared_ptr<const config::Config> current = parts_.config.get();
  const config::Monitoring& wanted = current->monitoring;
  std::vector<config::Notifier> notifiers = wanted.notifiers;
  if (const auto desktop = desktop_notifier(*current)) notifiers.push_back(*desktop);
  parts_.deliveries.set(std::make_shared<Deliveries>(reconcile(sinks_, wanted.sinks, "sink", parts_),
                                                     reconcile(notifiers_, notifiers, "notifier", parts_)));
}

}  // namespace mcpgate::exports
