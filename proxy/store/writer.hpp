#pragma once

#include <atomic>
#include <set>
#include <thread>

#include "proxy/store/closings.hpp"
#include "proxy/store/summary.hpp"
#include "proxy/store/tail.hpp"
#include "proxy/store/write_queue.hpp"

namespace mcpgate::store {

// The one thread that writes: each batch from the queue is one transaction and one sync.
class Writer {
 public:
  // Throws if the log cannot be read.
  Writer(std::unique_ptr<Connection> connection, std::unique_ptr<Membership> membership, WriteQueue& queue, Tail& tail);
  ~Writer() { close(); }

  [[nodiscard]] std::optional<std::string> fault() const;
  [[nodiscard]] transport::Duration delay() const;
  [[nodiscard]] std::int64_t failures() const { return failures_; }
  void observe(Observer observer);
  [[nodiscard]] ReplicaId replica() const { return replica_; }
  void watch(std::vector<std::string> tables, Watcher watcher);
  // The open events that nobody is left to close.
  [[nodiscard]] std::vector<Seq> orphans() const;
  [[nodiscard]] Seq pruned() const { return pruned_; }
  [[nodiscard]] Seq first_open() const { return first_open_; }
  void close();

 private:
  void run();
  [[nodiscard]] transport::Clock::time_point renewal_time() const;
  [[nodiscard]] bool needs_transaction(const std::vector<Write>& writes) const;
  void take_turn(std::vector<Write>& writes);
  std::shared_ptr<const Batch> write(std::vector<Write>& writes);
  Receipt add(Write& write, Batch& batch, Closings& closings, Time time);
  bool keep_up(Upkeep& upkeep);
  bool erase(Seq seq);
  void purge(const std::vector<Write>& writes);
  void follow();
  void catch_up();
  void publish(std::shared_ptr<const Batch> batch);
  void settle_doubt(std::vector<Write>& writes);
  void note_open();
  void summarize(Seq seq, const Labels& labels);
  void succeed(std::vector<Write>& writes, std::shared_ptr<const Batch> batch);
  void fail(std::vector<Write>& writes, const std::string& reason);
  void reply(std::vector<Write>& writes);

  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Membership> membership_;
  const ReplicaId replica_;
  WriteQueue& queue_;
  Tail& tail_;
  Link head_;                             // as far as the summarizer has come
  Link published_;                        // as far as the tail has
  std::optional<Summarizer> summarizer_;  // none when it has to be read again
  Replies replies_;
  std::atomic<Seq> pruned_ = 0;
  std::atomic<Seq> first_open_ = 0;

  // A batch whose commit failed may be stored all the same. Its appends must then not be written again.
  struct Doubt {
    Link head;
    std::ptrdiff_t appends = 0;
    std::vector<Seq> opened;
  };
  std::optional<Doubt> doubt_;
  std::set<std::string> logged_causes_;  // of the present outage
  std::vector<Seq> abandoned_;           // opened by such a batch, and not yet disowned

  mutable std::mutex mutex_;
  std::atomic<bool> failing_ = false;
  std::atomic<transport::Clock::time_point> busy_since_;  // the clock's epoch while it waits for work
  std::atomic<std::int64_t> failures_ = 0;
  std::string fault_;
  Observer observer_;
  Watcher watcher_;
  std::set<Seq> orphans_;
  std::thread thread_;
};

}  // namespace mcpgate::store
