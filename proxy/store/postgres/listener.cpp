#include "proxy/store/postgres/listener.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <stdexcept>

namespace mcpgate::store::postgres {
namespace {

constexpr int listen_again_ms = 200;

}  // namespace

void notify(Session& session, ReplicaId except) { session.send("SELECT pg_notify('mcpgate', $1::text)", {except}); }

Listener::Listener(Session session, ReplicaId self, std::function<void()> nudge)
    : session_(std::move(session)), self_(std::to_string(self)), nudge_(std::move(nudge)) {
  thread_ = std::thread([this] {
    pollfd stop{.fd = stop_.fd(), .events = POLLIN};
    for (int pause = 0; ::poll(&stop, 1, pause) <= 0; pause = listen_again_ms) listen();
  });
}

Listener::~Listener() {
  stop_.raise();
  thread_.join();
}

void Listener::listen() {
  try {
    session_.open();
    session_.query("LISTEN mcpgate");
    nudge_();
    for (std::vector<std::string> senders; !(senders = session_.notifications(stop_.fd())).empty();) {
      if (std::ranges::count(senders, self_) < std::ssize(senders)) nudge_();
    }
  } catch (const std::runtime_error& failure) {
    spdlog::debug("cannot listen to the other replicas: {}", failure.what());
    nudge_();
  }
}

}  // namespace mcpgate::store::postgres
