#include <fmt/format.h>

#include "proxy/cli/config_options.hpp"
#include "proxy/cli/duration.hpp"
#include "proxy/cli/replay_source.hpp"
#include "proxy/cli/replay_text.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/history/replay_engine.hpp"

namespace mcpgate::cli {
namespace {

class ReplayCommand final : public Command {
  static constexpr std::size_t events_in_page = 1000;

  Options options() override {
    return Options{
               config_.file_option(),
               {"--since", "An age (default: 7d), a date (UTC) or an RFC 3339 time", &since_},
               {"--file", "What `audit export` wrote, in place of a gateway's log; all of it, without --since", &file_},
               {"--fail-on-change", "Exit 1 if a call would be decided differently", &fail_on_change_},
               {"--json", "Print one JSON object", &as_json_}} +
           gateway_.options();
  }

  Exit run() override {
    using history::Replay;
    const store::Time now = store::now();
    if (since_.empty() && file_.empty()) since_ = "7d";
    const auto since = since_.empty()
                           ? std::nullopt
                           : store::parse_time(time_parameter("--since", since_, false), store::Rounding::up);
    config_.without_secrets = true;
    config_.data = gateway_.data;
    const auto draft = config_.load();
    if (!draft) return Exit::usage;

    const auto source = file_.empty() ? ReplaySource::open(gateway_, *draft) : ReplaySource::open_export(file_);
    Replay replay(*draft, std::bind_front(&ReplaySource::has_earlier_text, source.get()),
                  std::bind_front(&ReplaySource::is_api_session, source.get()),
                  file_.empty() ? Replay::Tools::pinned : Replay::Tools::by_name);
    source->each_tool([&](std::string_view server, json::Value definition) { replay.add_tool(server, definition); });
    const auto replay_between = [&](std::optional<store::Time> first, std::optional<store::Time> last) {
      source->each_event({.limit = events_in_page, .types = replay.event_types(), .since = first, .until = last},
                         [&](json::Value event) {
                           replay.add_event(event);
                           return true;
                         });
    };
    if (const auto lead = replay.lead_time(); since && lead.count() > 0) {
      replay_between(*since - lead, *since - std::chrono::milliseconds(1));
      replay.forget_report();
    }
    // Without an end, a busy gateway would never let the replay finish.
    replay_between(since, file_.empty() ? std::optional(now) : std::nullopt);
    const json::Document report = json::Document::trusted(replay.report().json());
    fmt::print("{}", as_json_ ? printable_json(report.root()) + '\n' : replay_text(replay.report()));
    return fail_on_change_ && replay.report().changed() > 0 ? Exit::failed : Exit::done;
  }

  ConfigOptions config_;
  ClientOptions gateway_;
  std::string since_;
  std::string file_;
  bool fail_on_change_ = false;
  bool as_json_ = false;
};

}  // namespace

std::unique_ptr<Command> replay_command() { return std::make_unique<ReplayCommand>(); }

}  // namespace mcpgate::cli
