#include "proxy/store/writer.hpp"

#include <spdlog/spdlog.h>

#include "mcp/json/writer.hpp"
#include "proxy/store/upkeep.hpp"

namespace mcpgate::store {
namespace {

// With nothing else to write, this shows whether writing works again.
Change probe() { return {.table = "store", .key = "probe", .value = transport::random_bytes(std::size_t{64} << 10U)}; }

NewEvent loss_event(std::size_t count) {
  return {.type = "gateway.events_lost",
          .details = json::Object().number("count", static_cast<std::int64_t>(count)).take()};
}

void resume_callers(std::vector<Write>& writes) {
  for (Write& write : writes) {
    write.commit = {};
    if (!write.caller) continue;
    *write.caller->receipt = write.receipt;
    write.caller->waiting.resume();
  }
}

}  // namespace

Writer::Writer(std::unique_ptr<Connection> connection, std::unique_ptr<Membership> membership, WriteQueue& queue,
               Tail& tail)
    : connection_(std::move(connection)),
      membership_(std::move(membership)),
      replica_(membership_ ? membership_->id() : 0),
      queue_(queue),
      tail_(tail) {
  if (membership_) {
    follow();
    membership_->listen([&queue] { queue.nudge(); });
  } else {
    in_transaction(*connection_, [&] { catch_up(); });
    orphans_.insert(summarizer_->open().begin(), summarizer_->open().end());
    note_open();
  }
  // Followers start with what the database holds.
  tail_.forget();
  thread_ = std::thread([this] { run(); });
}

void Writer::close() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
  try {
    if (membership_ && !failing_) membership_->leave();
  } catch (const std::exception& failure) {
    spdlog::warn("this replica's lease is left to run out: {}", failure.what());
  }
  membership_.reset();
  connection_.reset();
}

transport::Duration Writer::delay() const {
  const transport::Clock::time_point since = busy_since_;
  return since == transport::Clock::time_point() ? transport::Duration() : transport::Clock::now() - since;
}

std::optional<std::string> Writer::fault() const {
  if (!failing_)
    return delay() > Store::longest_write ? std::optional<std::string>("a write has stalled") : std::nullopt;
  const std::scoped_lock lock(mutex_);
  return fault_;
}

void Writer::observe(Observer observer) {
  const std::scoped_lock lock(mutex_);
  observer_ = std::move(observer);
}

void Writer::run() {
  std::vector<Write> writes;
  bool last_try = false;
  while (queue_.take(writes, failing_, renewal_time())) {
    busy_since_ = transport::Clock::now();
    try {
      take_turn(writes);
    } catch (const std::exception& failure) {
      fail(writes, failure.what());
      if (std::exchange(last_try, queue_.closed())) {
        spdlog::error("the store is closing while it cannot be written, so queued events are lost");
        return;
      }
    }
    connection_->maintain(failing_);
    busy_since_ = transport::Clock::time_point();
  }
}

transport::Clock::time_point Writer::renewal_time() const {
  return membership_ ? membership_->renewal_time() : transport::Clock::time_point::max();
}

bool Writer::needs_transaction(const std::vector<Write>& writes) const {
  const auto has_work = [](const Write& write) {
    const auto& [events, changes, upkeep, gate] = write.commit;
    return !events.empty() || !changes.empty() || upkeep || gate;
  };
  return !membership_ || failing_ || std::ranges::any_of(writes, has_work) || transport::Clock::now() >= renewal_time();
}

void Writer::take_turn(std::vector<Write>& writes) {
  if (!needs_transaction(writes)) {
    follow();
    for (Write& write : writes) write.receipt = {Receipt::Status::ok, 0, now()};
    return reply(writes);
  }
  std::shared_ptr<const Batch> batch;
  in_transaction(*connection_, [&] {
    follow();
    batch = write(writes);
    if (membership_) membership_->end_turn();
  });
  if (membership_) membership_->committed();
  purge(writes);
  succeed(writes, std::move(batch));
}

void Writer::summarize(Seq seq, const Labels& labels) {
  summarizer_->add(seq, labels);
  if (summarizer_->block_is_full()) summarizer_->save(*connection_);
}

bool Writer::erase(Seq seq) {
  std::optional<transport::Digest> digest;
  connection_->fetch({&seq, 1}, [&](const Record& record) {
    if (!record.erased()) digest = transport::sha256({record.salt, record.json});
    return false;
  });
  if (!digest || std::ranges::binary_search(summarizer_->open(), seq)) return false;
  tail_.forget();
  connection_->erase(seq, digest->view());
  return true;
}

bool Writer::keep_up(Upkeep& upkeep) {
  if (upkeep.erase != 0 && !erase(upkeep.erase)) return false;
  if (const Seq through = upkeep.prune_through; through != 0) {
    const std::deque<Seq>& open = summarizer_->open();
    if (through <= pruned_ || through >= head_.seq || (!open.empty() && open.front() <= through)) return false;
    tail_.forget();
    // Before the commit, so that whoever finds events gone also finds the reason.
    pruned_ = through;
    connection_->prune(through);
  }
  if (upkeep.sweep) upkeep.swept_all = connection_->sweep();
  return true;
}

void Writer::purge(const std::vector<Write>& writes) {
  for (const Write& write : writes) {
    if (Upkeep* const upkeep = write.commit.upkeep.get(); upkeep != nullptr && upkeep->purge && write.receipt.ok())
      upkeep->purged = connection_->purge();
  }
}

// Leaves the write as it is, since an append may have to be tried again.
Receipt Writer::add(Write& write, Batch& batch, Closings& closings, Time time) {
  auto& [events, changes, upkeep, gate] = write.commit;
  const std::vector<NewEvent*> admitted = closings.admissible(events);
  const bool ends_in_event = upkeep && upkeep->last_event;
  const Seq first_seq = admitted.empty() && !ends_in_event ? 0 : batch.head().seq + 1;
  if ((write.caller && admitted.size() < events.size()) || (gate && !gate(changes)) || (upkeep && !keep_up(*upkeep)) ||
      (!changes.empty() && !connection_->apply(changes, first_seq))) {
    return {.status = Receipt::Status::conflict};
  }
  const auto add_event = [&](NewEvent& event) {
    batch.add(event);
    closings.add(event);
  };
  for (NewEvent* const event : admitted) add_event(*event);
  if (ends_in_event) {
    NewEvent last = upkeep->last_event(batch.head(), time);
    add_event(last);
  }
  return {Receipt::Status::ok, first_seq, time};
}

std::shared_ptr<const Batch> Writer::write(std::vector<Write>& writes) {
  settle_doubt(writes);
  if (failing_) connection_->apply(std::array{probe()}, 0);

  std::size_t bytes = 0;
  for (const Write& write : writes) {
    bytes += write.bytes;
    connection_->foresee(write.commit.changes);
  }
  const Time time = now();
  const auto batch = std::make_shared<Batch>(head_, time, bytes);
  Closings closings(summarizer_->open(), head_.seq);
  for (Write& write : writes) write.receipt = add(write, *batch, closings, time);
  batch->finish();
  if (batch->records().empty()) return batch;

  connection_->insert(batch->records());
  Doubt doubt{batch->head(), std::ranges::count_if(writes, [](const Write& write) { return !write.caller; })};
  for (const Labels& labels : batch->labels()) {
    summarize(summarizer_->last() + 1, labels);
    if (labels.opens) doubt.opened.push_back(labels.seq);
  }
  doubt_ = std::move(doubt);
  return batch;
}

void Writer::succeed(std::vector<Write>& writes, std::shared_ptr<const Batch> batch) {
  head_ = batch->head();
  note_open();
  doubt_.reset();
  abandoned_.clear();
  // The callers that are about to be answered must not find the store stalled.
  busy_since_ = transport::Clock::now();
  if (failing_.exchange(false)) spdlog::info("the store can be written again");
  if (const std::scoped_lock lock(mutex_); observer_) observer_(batch->labels());
  publish(std::move(batch));
  reply(writes);
  if (const std::size_t lost = queue_.take_lost(); lost > 0) {
    spdlog::error("{} events were lost, since too many were waiting to be written", lost);
    queue_.push({.events = {loss_event(lost)}}, std::nullopt);
  }
}

void Writer::fail(std::vector<Write>& writes, const std::string& reason) {
  ++failures_;
  summarizer_.reset();
  {
    const std::scoped_lock lock(mutex_);
    fault_ = reason;
  }
  constexpr std::size_t most_logged_causes = 16;
  if (!failing_.exchange(true)) logged_causes_.clear();
  // An outage that begins as a lost connection may go on as a refused password.
  if (logged_causes_.size() < most_logged_causes && logged_causes_.insert(reason).second)
    spdlog::error("the store cannot be written: {}", reason);
  queue_.keep_appends(writes);
  for (Write& write : writes) write.receipt = {};
  reply(writes);
}

// Writes go back to the loops that made them, even appends: freeing them here would contend for the allocator's lock.
void Writer::reply(std::vector<Write>& writes) {
  for (const Write& first : writes) {
    if (!first.caller) continue;
    const ReturnAddress address = first.caller->address;
    const std::thread::id origin = first.origin;
    std::vector<Write> own;
    own.reserve(writes.size());
    for (Write& write : writes) {
      if (write.origin != origin) continue;
      own.push_back(std::exchange(write, {.origin = {}}));
    }
    replies_.add(address, [own = std::move(own)]() mutable { resume_callers(own); });
  }
  replies_.send();
  writes.clear();
}

}  // namespace mcpgate::store
