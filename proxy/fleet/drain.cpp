#include "proxy/fleet/drain.hpp"

namespace mcpgate::fleet {

struct Drain::Listener {
  Drain& drain;
  transport::Callback callback;

  Listener(Drain& owner, transport::Callback on_begin) : drain(owner), callback(std::move(on_begin)) {}
  ~Listener() {
    const std::lock_guard lock(drain.mutex_);
    drain.listeners_.erase(this);
  }

  static void call(transport::Loop& loop, const std::weak_ptr<Listener>& listener) {
    loop.post([listener] {
      if (const auto alive = listener.lock()) alive->callback();
    });
  }
};

bool Drain::is_leaving(std::int64_t relay) const {
  const std::lock_guard lock(mutex_);
  return leaving_.contains(relay);
}

void Drain::begin(std::int64_t relay) {
  const std::lock_guard lock(mutex_);
  if (relay == 0) begun_ = true;
  leaving_.insert(relay);
  std::erase_if(listeners_, [&](const auto& listed) {
    const Entry& entry = listed.second;
    if (relay != 0 && entry.relay != relay) return false;
    Listener::call(*entry.loop, entry.listener);
    return true;
  });
}

std::shared_ptr<void> Drain::on_begin(transport::Callback callback, std::int64_t relay) {
  auto listener = std::make_shared<Listener>(*this, std::move(callback));
  const std::lock_guard lock(mutex_);
  if (begun_ || leaving_.contains(relay)) {
    Listener::call(transport::Loop::current(), listener);
  } else {
    listeners_[listener.get()] = {&transport::Loop::current(), listener, relay};
  }
  return listener;
}

transport::Task<> Drain::finished(transport::Clock::time_point deadline) const {
  while (work_ != 0 && transport::Clock::now() < deadline) co_await transport::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace mcpgate::fleet
