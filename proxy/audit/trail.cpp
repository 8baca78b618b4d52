#include "proxy/audit/trail.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/store/labels.hpp"

namespace mcpgate::audit {

using transport::Clock;
using transport::Task;

Trail::Trail(store::Store& store, fleet::Fleet& fleet, const config::Current& config, std::string_view master_key)
    : store_(store), fleet_(fleet), config_(config), key_(master_key) {
  // A row that is there at the start may be that of a leader which has died.
  const auto follow = [this](fleet::Items items, fleet::Source source) {
    if (source == fleet::Source::news)
      archiving_elsewhere_ = store::parse_decimal(items.back().row.value_or(store::Row()).state).value_or(0);
  };
  fleet_.mirror({archiving_table, follow, fleet::Mirror::Use::in_gates});
}

Task<store::Receipt> Trail::commit_signed(store::NewEvent event, store::Seq number,
                                          std::shared_ptr<store::Upkeep> upkeep) {
  const bool is_checkpoint = event.type == store::checkpoint_type;
  if (!upkeep) upkeep = std::make_shared<store::Upkeep>();
  upkeep->last_event = [key = key_, event = std::move(event), number](const store::Link& previous, store::Time time) {
    store::NewEvent made = event;
    json::Object details;
    if (!event.details.empty()) details.merge(event.details);
    made.details = details.raw("signed", key.sign({event.type, previous, time, number})).take();
    return made;
  };
  store::Commit commit{.upkeep = upkeep};
  if (upkeep->erase != 0) commit.gate = [this, seq = upkeep->erase](auto&) { return seq > archiving_elsewhere_; };
  const store::Receipt receipt = co_await store_.commit(std::move(commit));
  if (receipt.ok()) last_signed_ = std::max(last_signed_, receipt.first_seq);
  if (receipt.ok() && is_checkpoint) last_checkpoint_ = std::max(last_checkpoint_, receipt.first_seq);
  co_return receipt;
}

Task<> Trail::open(std::vector<std::string> earlier_master_keys) {
  known_keys_ = {public_key()};
  for (const std::string& earlier : earlier_master_keys) known_keys_.push_back(store::SigningKey(earlier).public_key());
  if (!fleet_.shared()) co_await sign_leftovers();
}

Task<> Trail::sign_leftovers() {
  const auto latest =
      co_await store_.read({.descending = true,
                            .limit = 1,
                            .types = {std::string(store::checkpoint_type), std::string(store::erasure_type),
                                      std::string(store::pruning_type)}});
  if (!latest) throw std::runtime_error("cannot read the log: " + latest.error());
  for (const store::Event& event : latest->events) {
    const auto found = store::Signed::of(event.json);
    if (found && found->statement.head.seq + 1 == event.seq && found->is_authentic() &&
        std::ranges::count(known_keys_, found->key) > 0) {
      last_signed_ = event.seq;
    }
  }
  // The last run may have ended between an erasure and its purge.
  if (store_.head() > 0) co_await purge();
  const store::Seq found_unsigned = inherited_through_ - last_signed_;
  if (found_unsigned <= 0) co_return;
  spdlog::warn("the last {} events of the log have no signature by a known key, as after a crash", found_unsigned);
  if (!(co_await commit_signed({.type = std::string(store::checkpoint_type)}, store_.head() - last_signed_)).ok())
    throw std::runtime_error("cannot write the log: " + store_.fault().value_or("it is closed"));
}

void Trail::start() {
  if (fleet_.shared() && fleet_.leads()) transport::spawn(counted(sign_leftovers()));
  transport::spawn(counted(keep_signing()));
  transport::spawn(counted(keep_pruning()));
}

Task<> Trail::counted(Task<> chore) {
  ++chores_;
  try {
    co_await chore;
  } catch (const std::exception& failure) {
    spdlog::error("the upkeep of the log has ended: {}", failure.what());
  }
  --chores_;
  changed_.notify();
}

Task<> Trail::stop() {
  stopping_ = true;
  changed_.notify();
  while (chores_ > 0) co_await changed_.wait();
  co_await store_.commit({});
  co_await sign_if_new();
}

Task<bool> Trail::rest(transport::Duration time) {
  const auto deadline = Clock::now() + time;
  while (!stopping_ && Clock::now() < deadline) co_await changed_.wait_until(deadline);
  co_return !stopping_;
}

Task<> Trail::sign_if_new() {
  if (store_.head() > last_signed_) co_await commit_signed({.type = std::string(store::checkpoint_type)}, 0);
}

Task<> Trail::purge() {
  const auto upkeep = std::make_shared<store::Upkeep>(store::Upkeep{.purge = true});
  purge_due_ = false;
  co_await store_.commit({.upkeep = upkeep});
  if (!upkeep->purged) purge_due_ = true;
}

// Wakes at least once a second, so that a reload's interval holds at once.
Task<> Trail::keep_signing() {
  const auto interval = [&] {
    return std::chrono::duration_cast<transport::Duration>(config_.get()->audit.checkpoint_interval);
  };
  for (auto last = Clock::now(); co_await rest(std::min<transport::Duration>(interval(), std::chrono::seconds(1)));) {
    if (purge_due_) co_await purge();
    if (!fleet_.leads() || Clock::now() - last < interval()) continue;
    last = Clock::now();
    co_await sign_if_new();
  }
}

Task<std::expected<std::string, Refusal>> Trail::read_back(store::Seq seq) {
  auto page = co_await store_.read({.after = seq - 1, .before = seq + 1});
  if (!page || page->events.empty()) co_return std::unexpected(Refusal{503, "It is recorded, but cannot be read."});
  co_return std::move(page->events.front().json);
}

Task<std::expected<std::string, Refusal>> Trail::checkpoint() {
  if (!(co_await store_.commit({})).ok()) co_return std::unexpected(Refusal());
  if (store_.head() > last_checkpoint_ &&
      !(co_await commit_signed({.type = std::string(store::checkpoint_type)}, 0)).ok()) {
    co_return std::unexpected(Refusal());
  }
  co_return co_await read_back(last_checkpoint_);
}

}  // namespace mcpgate::audit
