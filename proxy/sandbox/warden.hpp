#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "policy/secrets/own_secrets.hpp"
#include "proxy/sandbox/plan.hpp"
#include "transport/loop.hpp"

namespace mcpgate::sandbox {

// What servers must not get under one config.
struct Guarded {
  config::PrivatePaths paths;
  policy::OwnSecrets secrets{{}, {}};
  // From any loop, and at most once a minute for each server and destination.
  std::function<void(const std::string& server, const Refusal&)> on_refused_connection;
};

// Knows what is guarded now, and how each server's sandbox has fared. Thread-safe.
class Warden {
 public:
  using Definition = std::shared_ptr<const config::Server>;

  void guard(Guarded next);
  // Valid until this thread asks again. It takes a lock only after a change.
  [[nodiscard]] const Guarded& guarded() const;

  // For a start. It logs what is not confined, once.
  Plan plan(const Definition& server, Program program);
  void note_refusal(const Definition& server, const Refusal& refusal);
  // As of the last start; `program` serves if there has been none.
  Report report(const Definition& server, Program program);

 private:
  struct History {
    std::optional<Report> report;
    std::deque<Refusal> refused;
    transport::Clock::time_point window_end;
    std::vector<std::string> announced;  // in this window
  };

  mutable std::mutex mutex_;
  std::shared_ptr<const Guarded> guarded_ = std::make_shared<const Guarded>();
  std::atomic<const Guarded*> latest_ = guarded_.get();
  std::map<std::weak_ptr<const config::Server>, History, std::owner_less<>> histories_;
};

// For a serving gateway. It makes the folder for saved logins, since a path that does not exist cannot be hidden.
Guarded guarded_while_serving(const config::Config& config, std::span<const config::Key> generated_keys);

}  // namespace mcpgate::sandbox
