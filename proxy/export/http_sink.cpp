#include <spdlog/spdlog.h>

#include <limits>

#include "proxy/export/http_formats.hpp"
#include "proxy/export/poster.hpp"
#include "proxy/export/sinks.hpp"
#include "proxy/store/labels.hpp"

namespace mcpgate::exports {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr std::size_t smallest_request = 2048;
constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();
constexpr auto longest_wait_for_indexer = 5min;

bool is_rejection(const Posted& posted) { return posted.status == 400 || posted.status == 413 || posted.status == 422; }

class HttpSink final : public Destination {
 public:
  explicit HttpSink(const config::Sink& settings)
      : name_(settings.name),
        is_splunk_(settings.type == config::Sink::Type::splunk),
        format_(http_format(settings)),
        poster_(settings.receiver),
        most_bytes_(settings.max_bytes) {}

  // One request, or one for each part of a large event. After a refusal the next try is smaller.
  Task<Taken> take(Offer offer) override {
    const Requests requests = gather(offer.events);
    for (const std::string& records : requests.records) {
      const Posted posted = co_await send(records, offer);
      if (posted.ok()) continue;
      if (posted.status == 413 && records.size() + frame_size() > smallest_request) {
        most_bytes_ = std::max((records.size() + frame_size()) / 2, smallest_request);
        co_return 0;
      }
      if (!is_rejection(posted)) co_return std::unexpected(posted.setback);
      if (requests.events == 1) co_return co_await report_rejection(offer);
      most_events_ = requests.events / 2;
      co_return 0;
    }
    most_events_ = std::min(most_events_, any_number / 2) * 2;
    co_return requests.events;
  }

 private:
  struct Requests {
    std::vector<std::string> records;
    std::size_t events = 0;
  };

  [[nodiscard]] std::size_t frame_size() const { return format_.opening.size() + format_.closing.size(); }

  [[nodiscard]] Requests gather(std::span<const store::Event> events) const {
    const std::size_t room = most_bytes_ - frame_size();
    Requests requests{wrap_within(room, Entry::of(events.front()), format_.envelope), 1};
    if (requests.records.size() > 1) return requests;
    std::string& records = requests.records.front();
    for (; requests.events < std::min(events.size(), most_events_); ++requests.events) {
      const store::Event& event = events[requests.events];
      if (records.size() + event.json.size() > room) break;
      const std::string next = format_.separator + format_.envelope(Entry::of(event));
      if (records.size() + next.size() > room) break;
      records += next;
    }
    return requests;
  }

  // If the receiver takes the notice, the fault lay in the event. If not, it refuses everything, and nothing is
  // skipped.
  Task<Taken> report_rejection(const Offer& offer) {
    const Entry entry = Entry::of(offer.events.front());
    Posted posted = co_await send(wrap_rejection(entry, entry.time, format_.envelope), offer);
    // Loki refuses what is too old, and then whatever lies far behind the newest line that it has taken. So the
    // notice gets the earliest time that will do, and the backlog after it is not shut out.
    const store::Time now = store::now();
    for (store::Time stamp = entry.time; is_rejection(posted) && stamp < now;) {
      const auto step = std::clamp<std::chrono::milliseconds>((now - stamp) / 16, 1s, 30min);
      notice_floor_ = stamp = std::min(std::max(stamp + step, notice_floor_), now);
      posted = co_await send(wrap_rejection(entry, stamp, format_.envelope), offer);
    }
    if (!posted.ok()) co_return std::unexpected(posted.setback);
    ++offer.progress.rejected;
    spdlog::error("sink {}: the receiver refused event {}, and was told so", name_, offer.events.front().seq);
    co_return 1;
  }

  Task<Posted> send(const std::string& records, const Offer& offer) {
    Posted posted = co_await poster_.post(
        {.headers = format_.headers, .body = format_.opening + records + format_.closing}, offer.cancellation);
    if (const auto code = posted.body["code"].integer(); code && is_splunk_)
      posted.setback.message += " and code " + std::to_string(*code);
    if (!posted.ok()) co_return posted;
    if (const auto id = posted.body["ackId"].integer(); id && is_splunk_)
      co_return co_await await_indexer(std::to_string(*id), offer.cancellation);

    // OTLP does not say which records these were, and forbids sending them again.
    const json::Value count = posted.body["partialSuccess"]["rejectedLogRecords"];
    if (const auto rejected = store::parse_decimal(count.is_string() ? count.string() : count.raw()); rejected > 0) {
      offer.progress.rejected += *rejected;
      spdlog::error("sink {}: the receiver dropped {} of a batch from event {} on", name_, *rejected,
                    offer.events.front().seq);
    }
    co_return posted;
  }

  // With indexer acknowledgement on, Splunk's 200 means only that the events are queued.
  Task<Posted> await_indexer(std::string id, transport::Cancellation& cancellation) {
    const auto deadline = transport::Clock::now() + longest_wait_for_indexer;
    for (transport::Duration pause = 100ms; transport::Clock::now() < deadline;
         pause = std::min<transport::Duration>(2 * pause, 10s)) {
      co_await rest_for(pause, cancellation);
      Posted posted = co_await poster_.post(
          {.target = "/services/collector/ack", .headers = format_.headers, .body = R"({"acks":[)" + id + "]}"},
          cancellation);
      if (!posted.ok()) co_return Posted{.setback = posted.setback};
      if (posted.body["acks"][id].is_true()) co_return posted;
    }
    co_return Posted{.setback = {"the indexer did not acknowledge the events"}};
  }

  std::string name_;
  bool is_splunk_;
  HttpFormat format_;
  Poster poster_;
  std::size_t most_bytes_;
  std::size_t most_events_ = any_number;
  store::Time notice_floor_;  // the receiver has refused notices with earlier times
};

}  // namespace

std::unique_ptr<Destination> http_sink(const config::Sink& settings) { return std::make_unique<HttpSink>(settings); }

}  // namespace mcpgate::exports
