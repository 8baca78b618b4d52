#pragma once

#include <functional>
#include <future>
#include <memory>

#include "proxy/export/destination.hpp"

namespace mcpgate::exports {

// Key: the sink's name. Value: the last delivered seq, in decimal. State: whoever runs the sink.
inline constexpr std::string_view sink_cursors_table = "sink_cursors";
inline constexpr std::string_view notifier_cursors_table = "notifier_cursors";

struct Course {
  std::string_view table;
  std::string name;
  store::Query query;
  // A new notifier skips the past. It also tells its own health, since most events make it send nothing.
  bool is_notifier = false;
  std::optional<store::Time> start;  // of a sink that has delivered nothing yet
  std::unique_ptr<Destination> destination;
  std::function<void(const std::string&)> warn;
  // Where replicas share the store: whether this one should deliver now.
  std::function<bool()> leads;
};

// Hands the log to one destination, in order and at least once, on a thread of its own. It holds one page of
// events and no queue: the log is the queue. It claims the cursor's row when it starts or begins to lead, and
// stops if another follower claims it later.
class Follower {
 public:
  // Returns once it has tried to claim the cursor. Like the destructor, it is not for a loop's thread.
  Follower(store::Store& store, Course course);
  // Stops at once, or waits for finish().
  ~Follower();

  // Delivers what is in the log now, for at most that long, and stops.
  void finish(transport::Duration patience);
  [[nodiscard]] std::shared_ptr<const Progress> progress() const { return progress_; }

 private:
  transport::Task<> run();
  transport::Task<> follow();
  // False if the follower is to end first.
  transport::Task<bool> await_lead();
  transport::Task<std::expected<void, Setback>> claim();
  transport::Task<std::expected<void, Setback>> deliver_page();
  transport::Task<> save_cursor();

  store::Store& store_;
  transport::Loops loops_{1};
  Course course_;
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  std::string owner_;  // empty while it has no claim
  bool displaced_ = false;
  store::Seq saved_ = 0;
  transport::Clock::time_point saved_at_;
  bool behind_ = false;

  transport::Cancellation finishing_;  // ends idle waits
  transport::Cancellation stopping_;   // ends deliveries
  transport::Timer patience_;
  std::promise<void> ended_;
  bool told_to_finish_ = false;
};

}  // namespace mcpgate::exports
