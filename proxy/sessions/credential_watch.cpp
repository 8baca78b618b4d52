#include "proxy/sessions/credential_watch.hpp"

namespace mcpgate::sessions {

void CredentialWatch::add_stream(std::shared_ptr<const auth::Identity> identity,
                                 const std::shared_ptr<transport::Exchange>& exchange) {
  const std::lock_guard lock(mutex_);
  streams_.push_back({std::move(identity), exchange, transport::Loop::Handle(transport::Loop::current())});
}

void CredentialWatch::check() {
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.get();
  if (!snapshot) return;
  const auto stops = stops_.get();
  const auto has_left = [&](const auth::Identity& owner) {
    return controls::is_offboarded(*stops, owner.actor.principal);
  };
  sessions_.close_owned_by(
      [&](const auth::Identity& owner) { return !snapshot->authenticator.keeps_session_of(owner) || has_left(owner); });
  const std::lock_guard lock(mutex_);
  std::erase_if(streams_, [&](const Stream& stream) {
    if (stream.exchange.expired()) return true;
    if (snapshot->authenticator.still_accepts(*stream.identity) && !has_left(*stream.identity)) return false;
    stream.loop.post([watched = stream.exchange] {
      if (const auto exchange = watched.lock()) exchange->abort();
    });
    return true;
  });
}

}  // namespace mcpgate::sessions
