#include "proxy/edge/tether.hpp"

#include "transport/sse.hpp"

namespace mcpgate::edge {

transport::Task<bool> serve_tether(const Arrival& arrival) {
  transport::Exchange& exchange = *arrival.exchange;
  const std::string_view lane = arrival.headers()["mcpgate-session"];
  // Among replicas, a balancer's connections come and go.
  if (lane.empty() || arrival.parts.among_replicas()) co_return false;
  if (exchange.head().method != "GET") {
    exchange.add_to_reply({{std::string(tether_header), "1"}});
    co_return false;
  }
  const calls::Path& path = arrival.parts.path();
  const auto changed = std::make_shared<transport::Wakeup>();
  const std::shared_ptr<void> drain_watch = path.drain.on_begin([changed] { changed->notify(); });
  exchange.start_stream(200, transport::sse_media_type);
  exchange.on_peer_gone([changed] { changed->notify(); });
  while (!exchange.peer_gone() && !path.drain.begun() &&
         path.snapshots.get()->authenticator.still_accepts(*arrival.identity)) {
    exchange.write(std::string(transport::sse_keep_alive));
    co_await changed->wait_until(transport::Clock::now() + std::chrono::seconds(10));
  }
  if (exchange.peer_gone()) arrival.parts.sessions.close_lane(*arrival.identity, lane);
  exchange.end_stream();
  co_return true;
}

}  // namespace mcpgate::edge
