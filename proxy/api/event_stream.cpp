#include "proxy/api/event_stream.hpp"

#include <spdlog/spdlog.h>

#include "proxy/audit/csv.hpp"
#include "transport/sse.hpp"

namespace mcpgate::api {
namespace {

using namespace std::chrono_literals;
using transport::Clock;
using transport::Task;

constexpr transport::Duration tick = 250ms;
// A follower at the head rests this long, so that many of them do not all run for each batch.
constexpr auto rest = 20ms;

std::string_view id_of(const store::Event& event) {
  constexpr std::string_view before = R"("id":")";
  const std::string_view json = event.json;
  const std::size_t at = json.find(before);
  if (at == std::string_view::npos) return {};
  const std::string_view from_id = json.substr(at + before.size());
  return from_id.substr(0, from_id.find('"'));
}

// An open reply, watched for the reasons to end it.
class Outlet {
 public:
  Outlet(transport::Exchange& exchange, std::string_view media_type, StreamOptions options)
      : exchange_(exchange), options_(std::move(options)), heartbeats_(media_type == transport::sse_media_type) {
    exchange_.start_stream(200, media_type, {{"Cache-Control", "no-store"}, {"X-Accel-Buffering", "no"}});
    watch();
  }

  transport::Cancellation& ending() { return ending_; }

  // Nothing if the store fails, and the connection is then broken.
  Task<std::optional<store::Page>> read(store::Store& store, store::Query& query) {
    auto page = co_await (options_.read ? options_.read(query) : store.read(query));
    if (!page) {
      spdlog::warn("a stream of events ends: {}", page.error());
      exchange_.abort();
      co_return std::nullopt;
    }
    query.after = page->read_to;
    co_return *std::move(page);
  }

  // The server disconnects a reader that takes nothing for too long.
  Task<> send(std::string text) {
    if (text.empty() || ending_.requested()) co_return;
    last_sent_ = Clock::now();
    exchange_.write(std::move(text));
    blocked_ = true;
    co_await exchange_.drained();
    blocked_ = false;
    if (exchange_.peer_gone()) ending_.request();
  }

 private:
  void watch() {
    if (exchange_.peer_gone() || (options_.must_end && options_.must_end())) {
      if (blocked_) exchange_.abort();
      ending_.request();
      return;
    }
    if (heartbeats_ && !blocked_ && Clock::now() - last_sent_ >= options_.heartbeat) {
      last_sent_ = Clock::now();
      exchange_.write(std::string(transport::sse_keep_alive));
    }
    timer_.start(std::min(tick, options_.heartbeat), [this] { watch(); });
  }

  transport::Exchange& exchange_;
  StreamOptions options_;
  bool heartbeats_;
  bool blocked_ = false;
  Clock::time_point last_sent_ = Clock::now();
  transport::Cancellation ending_;
  transport::Timer timer_;
};

}  // namespace

store::Read<std::optional<store::Seq>> stream_start(store::Store& store, const transport::RequestHead& request) {
  using Start = std::optional<store::Seq>;
  const std::string_view last_id = request.headers["Last-Event-ID"];
  if (last_id.empty()) co_return store.head();
  if (const Start seq = store::parse_decimal(last_id)) co_return *seq >= 0 && *seq <= store.head() ? seq : Start();
  const auto event = co_await store.find(std::string(last_id));
  if (!event) co_return std::unexpected(event.error());
  co_return *event ? Start((*event)->seq) : Start();
}

Task<> stream_events(store::Store& store, transport::Exchange& exchange, store::Query query, StreamOptions options) {
  const std::string last_type = options.last_type;
  const EventFilter shows = options.shows;
  Outlet outlet(exchange, transport::sse_media_type, std::move(options));
  for (bool ended = false; !ended;) {
    co_await store.wait_past(query.after, outlet.ending());
    if (outlet.ending().requested()) break;
    const std::optional<store::Page> page = co_await outlet.read(store, query);
    if (!page) co_return;
    std::string frames;
    for (const store::Event& event : page->events) {
      if (shows && !shows(event)) continue;
      frames += transport::sse_frame(event.type, id_of(event), event.json);
      ended = !last_type.empty() && event.type == last_type;
      if (ended) break;
    }
    co_await outlet.send(std::move(frames));
    // Even with more to send it yields, since the tail answers without leaving the loop.
    co_await transport::sleep_for(page->more ? 0ms : rest);
  }
  exchange.end_stream();
}

Task<> export_events(store::Store& store, transport::Exchange& exchange, store::Query query, StreamOptions options) {
  const bool framed = exchange.head().headers["Accept"] == transport::sse_media_type;
  const std::string_view csv_header = query.render == audit::csv_row ? audit::csv_header : options.csv_header;
  const bool csv = !csv_header.empty();
  const std::string_view file_type = csv ? "text/csv; charset=utf-8" : "application/x-ndjson";
  Outlet outlet(exchange, framed ? transport::sse_media_type : file_type, std::move(options));
  std::string lines;
  const auto add = [&](std::string_view line) {
    framed ? lines.append(transport::sse_frame({}, {}, line))
           : lines.append(line).append(csv ? audit::csv_line_end : "\n");
  };
  if (csv) add(csv_header);
  const store::Seq last = store.head();
  store::Seq last_sent = 0;
  query.before = last + 1;
  for (bool more = true; more && !outlet.ending().requested();) {
    const auto began = Clock::now();
    const store::Seq head = store.head();
    const std::optional<store::Page> page = co_await outlet.read(store, query);
    if (!page) co_return;
    if (last_sent != 0 && store.pruned() > last_sent) co_return exchange.abort();
    for (const store::Event& event : page->events) {
      add(event.json);
      last_sent = event.seq;
    }
    // While calls flow, they get at least half of the time.
    if (store.head() != head) co_await transport::sleep_for(std::min<transport::Duration>(Clock::now() - began, rest));
    co_await outlet.send(std::exchange(lines, {}));
    more = page->more;
  }
  outlet.ending().requested() || (!csv && last_sent != last) ? exchange.abort() : exchange.end_stream();
}

}  // namespace mcpgate::api
