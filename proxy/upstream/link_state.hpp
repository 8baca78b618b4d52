#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "proxy/upstream/link.hpp"

namespace mcpgate::upstream {

// What a link shares with the connections that it makes, one after another. Thread-safe.
class LinkState {
 public:
  LinkState(ClientProfile profile, std::weak_ptr<Peer> listener);

  // What the link would lose with its connection.
  enum class Load : std::uint8_t { idle, kept, running };

  // While a Use lives, the link's connection is not reaped.
  class Use {
   public:
    explicit Use(LinkState& link, Load load = Load::running)
        : link_(&link), count_(load == Load::kept ? &link.keeps_ : &link.requests_) {
      ++*count_;
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() {
      link_->last_used_ = transport::Clock::now();
      --*count_;
    }

   private:
    LinkState* link_;
    std::atomic<std::size_t>* count_;
  };

  [[nodiscard]] Load load() const {
    if (requests_ != 0) return Load::running;
    return keeps_ != 0 ? Load::kept : Load::idle;
  }
  [[nodiscard]] bool in_use() const { return load() != Load::idle; }
  [[nodiscard]] transport::Clock::time_point last_used() const { return last_used_; }

  [[nodiscard]] const ClientProfile& profile() const { return profile_; }
  [[nodiscard]] std::shared_ptr<Peer> listener() const { return listener_.lock(); }

  [[nodiscard]] std::shared_ptr<const Greeting> greeting() const;
  void set_greeting(std::shared_ptr<const Greeting> greeting);
  [[nodiscard]] std::uint64_t tools_epoch() const { return tools_epoch_; }
  void tools_may_have_changed() { ++tools_epoch_; }

 private:
  ClientProfile profile_;
  std::weak_ptr<Peer> listener_;
  std::atomic<std::size_t> requests_ = 0;
  std::atomic<std::size_t> keeps_ = 0;
  std::atomic<transport::Clock::time_point> last_used_ = transport::Clock::now();
  std::atomic<std::uint64_t> tools_epoch_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<const Greeting> greeting_;
};

}  // namespace mcpgate::upstream
