#include "proxy/upstream/link_state.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/config/version.hpp"

namespace mcpgate::upstream {

LinkState::LinkState(ClientProfile profile, std::weak_ptr<Peer> listener)
    : profile_(std::move(profile)), listener_(std::move(listener)) {
  if (profile_.capabilities.empty()) profile_.capabilities = "{}";
  if (profile_.client_info.empty()) {
    profile_.client_info = json::Object().string("name", "mcpgate").string("version", config::version()).take();
  }
}

std::shared_ptr<const Greeting> LinkState::greeting() const {
  const std::scoped_lock lock(mutex_);
  return greeting_;
}

void LinkState::set_greeting(std::shared_ptr<const Greeting> greeting) {
  const std::scoped_lock lock(mutex_);
  greeting_.swap(greeting);
}

}  // namespace mcpgate::upstream
