#include "proxy/export/follower.hpp"

#include <algorithm>

#include "proxy/store/guard.hpp"
#include "proxy/store/labels.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::exports {
namespace {

using namespace std::chrono_literals;
using transport::Task;

constexpr transport::Duration first_backoff = 250ms;
constexpr transport::Duration longest_backoff = 30s;
constexpr transport::Duration between_saves = 1s;
constexpr transport::Duration between_looks_at_lead = 200ms;

Task<> signal_after(Task<std::expected<void, Setback>> task, std::promise<void> done) {
  co_await task;
  done.set_value();
}

}  // namespace

Follower::Follower(store::Store& store, Course course) : store_(store), course_(std::move(course)) {
  progress_->elsewhere = course_.leads && !course_.leads();
  if (!progress_->elsewhere) {
    std::promise<void> tried;
    const std::future<void> waiting = tried.get_future();
    loops_[0].post(
        [this, tried = std::move(tried)]() mutable { transport::spawn(signal_after(claim(), std::move(tried))); });
    waiting.wait();
  }
  loops_[0].post([this] { transport::spawn(run()); });
}

Follower::~Follower() {
  finish(0s);
  ended_.get_future().wait();
  loops_.stop();
}

void Follower::finish(transport::Duration patience) {
  if (std::exchange(told_to_finish_, true)) return;
  loops_[0].post([this, patience] {
    finishing_.request();
    patience_.start(patience, [this] { stopping_.request(); });
  });
}

Task<> Follower::run() {
  do {
    try {
      co_await follow();
    } catch (const std::exception& failure) {
      progress_->failing = true;
      course_.warn(failure.what());
    }
    co_await save_cursor();
    co_await rest_for(longest_backoff, finishing_);
  } while (!finishing_.requested());
  patience_.cancel();
  course_.destination.reset();
  ended_.set_value();
}

Task<bool> Follower::await_lead() {
  if (!course_.leads) co_return !displaced_;
  if (!displaced_ && course_.leads()) co_return true;
  co_await save_cursor();
  owner_.clear();
  progress_->elsewhere = true;
  // It rests first, since for a moment two replicas may both think that they lead.
  do {
    co_await rest_for(between_looks_at_lead, finishing_);
    if (finishing_.requested()) co_return false;
  } while (!course_.leads());
  displaced_ = false;
  co_return true;
}

Task<> Follower::follow() {
  transport::Duration backoff = first_backoff;
  std::string last_cause;
  while (!stopping_.requested() && co_await await_lead()) {
    const bool last_round = finishing_.requested();
    // Events that were appended a moment ago are on disk once a later commit is.
    if (last_round) co_await store_.commit({});
    const auto outcome = co_await (owner_.empty() ? claim() : deliver_page());
    if (stopping_.requested() || (last_round && !(outcome && behind_))) co_return;
    if (!outcome) {
      const bool is_new_cause = std::exchange(last_cause, outcome.error().message) != outcome.error().message;
      if (!progress_->failing.exchange(true) || is_new_cause || backoff == longest_backoff) course_.warn(last_cause);
      co_await save_cursor();
      co_await rest_for(std::max(jittered(backoff), outcome.error().retry_after), finishing_);
      if (finishing_.requested()) co_return;
      backoff = std::min(2 * backoff, longest_backoff);
      continue;
    }
    backoff = first_backoff;
    if (transport::Clock::now() >= saved_at_ + between_saves) co_await save_cursor();
    if (behind_ || progress_->delivered < store_.head()) continue;
    co_await save_cursor();
    co_await store_.wait_past(progress_->delivered, finishing_);
  }
}

Task<std::expected<void, Setback>> Follower::claim() {
  const std::string table(course_.table);
  const std::string owner = transport::random_alphanumeric(16);
  const store::Seq fresh = course_.is_notifier ? store_.head() : 0;
  auto row = co_await store_.row(table, course_.name);
  if (!row) co_return std::unexpected(Setback{"cannot read its cursor: " + row.error()});
  const store::Change taking{.action = store::Change::Action::set_state,
                             .table = table,
                             .key = course_.name,
                             .state = owner,
                             .value = std::to_string(fresh)};
  if (!(co_await store_.commit({.changes = {store::replacing(store::state_of(*row), taking)}})).ok())
    co_return std::unexpected(Setback{"cannot write its cursor"});
  // The last owner may have moved it until now.
  row = co_await store_.row(table, course_.name);
  if (!row) co_return std::unexpected(Setback{"cannot read its cursor: " + row.error()});
  progress_->delivered = saved_ = store::parse_decimal(row->value_or(store::Row()).value).value_or(0);
  if (saved_ == 0) course_.query.since = course_.start;
  progress_->elsewhere = false;
  owner_ = owner;
  co_return std::expected<void, Setback>();
}

Task<std::expected<void, Setback>> Follower::deliver_page() {
  course_.query.after = progress_->delivered;
  const auto page = co_await store_.read(course_.query);
  if (!page) co_return std::unexpected(Setback{"cannot read the log: " + page.error()});
  for (std::span<const store::Event> rest = page->events; !rest.empty();) {
    if (stopping_.requested()) co_return std::unexpected(Setback{"cancelled"});
    const Taken taken = co_await course_.destination->take({rest, page->more, *progress_, stopping_});
    if (!taken) co_return std::unexpected(taken.error());
    if (*taken == 0) continue;
    if (!course_.is_notifier) progress_->failing = false;
    progress_->delivered = rest[*taken - 1].seq;
    rest = rest.subspan(*taken);
  }
  // From the first event on, nothing is skipped, even if the clock is set back.
  if (!page->events.empty()) course_.query.since.reset();
  progress_->delivered = page->read_to;
  behind_ = page->more;
  if (!behind_) co_await rest_for(page->events.empty() ? 100ms : course_.destination->pace(), finishing_);
  co_return std::expected<void, Setback>();
}

// A save that fails costs only repeats after a restart.
Task<> Follower::save_cursor() {
  const store::Seq delivered = progress_->delivered;
  if (owner_.empty() || delivered == saved_) co_return;
  saved_at_ = transport::Clock::now();
  store::Commit commit{.changes = {{.table = std::string(course_.table),
                                    .key = course_.name,
                                    .state = owner_,
                                    .value = std::to_string(delivered),
                                    .expected_state = owner_}}};
  const store::Receipt receipt = co_await store_.commit(std::move(commit));
  if (receipt.ok()) saved_ = delivered;
  if (receipt.status != store::Receipt::Status::conflict) co_return;
  displaced_ = true;
  owner_.clear();
  course_.warn("another gateway has taken it over");
}

}  // namespace mcpgate::exports
