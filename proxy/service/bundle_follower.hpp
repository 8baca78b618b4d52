#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "proxy/config/followed_bundle.hpp"

namespace mcpgate::service {

struct Runtime;

// Looks for newer bundles and puts them in force. It has a thread of its own, since it waits for the network and the
// disk. It never reads the user's files, so a fault in those cannot hold a new version back.
class BundleFollower {
 public:
  // Whoever changes the config in force holds `reloading`.
  BundleFollower(Runtime& runtime, std::mutex& reloading);

  // After a start or a reload: looks for each bundle at once.
  void look_now();

 private:
  void run(const std::stop_token& stop);
  void refresh(const config::FollowedBundle& followed, const std::stop_token& stop);
  void put_in_force(const config::FollowedBundle& followed);
  void note(const config::FollowedBundle& followed, const std::string& fault, bool was_refused);

  Runtime& runtime_;
  std::mutex& reloading_;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool all_due_ = false;
  std::jthread thread_;
};

// A config that was just loaded takes the newer of its own bundle and the one in force, in case the copy was lost.
void keep_newer_bundles(config::Config& loaded, const config::Config& running);

}  // namespace mcpgate::service
