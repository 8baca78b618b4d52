#include "proxy/vaults/shelf.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/config/addresses.hpp"

namespace mcpgate::vaults {
namespace {

using transport::Task;

std::string group_of(const Record& record) {
  if (record.facts["vault_id"]) return std::string(record.facts["vault_id"].string());
  return "owner " + std::string(record.facts["metadata"][owner_key].string());
}

}  // namespace

void add_owner(std::set<std::string>& owners, const json::Document& facts) {
  for (const json::Value owner : {facts["metadata"][owner_key], facts["principal"]}) {
    if (owner.is_string()) owners.emplace(owner.string());
  }
}

RecordPtr Shelf::find(std::string_view id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(id);
  return found == records_.end() ? nullptr : found->second;
}

std::vector<RecordPtr> Shelf::group(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  std::vector<RecordPtr> members;
  if (const auto found = groups_.find(name); found != groups_.end()) {
    for (const auto& [id, record] : found->second) members.push_back(record);
  }
  return members;
}

std::vector<RecordPtr> Shelf::with_prefix(std::string_view prefix) const {
  const std::scoped_lock lock(mutex_);
  std::vector<RecordPtr> found;
  for (auto at = records_.lower_bound(prefix); at != records_.end() && at->first.starts_with(prefix); ++at)
    found.push_back(at->second);
  return found;
}

std::vector<RecordPtr> Shelf::newest(std::string_view prefix, std::string_view before, std::size_t limit,
                                     bool include_archived) const {
  const std::string past_all = std::string(prefix) + '\xFF';
  const std::scoped_lock lock(mutex_);
  std::vector<RecordPtr> found;
  auto at = std::reverse_iterator(
      records_.lower_bound(before.empty() || before > past_all ? std::string_view(past_all) : before));
  for (; at != records_.rend() && at->first.starts_with(prefix) && found.size() < limit; ++at) {
    if (include_archived || !at->second->archived()) found.push_back(at->second);
  }
  return found;
}

RecordPtr Shelf::open(const std::string& id, std::string_view version, const std::string& value) const {
  const json::Document row = json::Document::parse(value).value_or(json::Document());
  const std::string facts(row["facts"].raw());
  Record record{.id = id,
                .version = std::strtoll(std::string(version).c_str(), nullptr, 10),
                .facts = json::Document::trusted(facts.empty() ? "{}" : facts)};
  record.url = config::comparable_url(record.facts["auth"]["mcp_server_url"].string()).value_or("");
  if (const auto opened = keys_->open(row["sealed"].string(), id + facts)) {
    record.secret = json::Document::trusted(opened->plain);
    record.by_current_key = opened->by_current_key;
    std::vector<std::string> secrets;
    for (const json::Member member : record.secret.root().members()) secrets.emplace_back(member.value.string());
    record.masking = secrets_->add(secrets);
  }
  return std::make_shared<const Record>(std::move(record));
}

void Shelf::place(const std::string& id, const RecordPtr& record) {
  const std::scoped_lock lock(mutex_);
  if (const auto old = records_.extract(id)) {
    const auto siblings = groups_.find(group_of(*old.mapped()));
    siblings->second.erase(id);
    if (siblings->second.empty()) groups_.erase(siblings);
  }
  if (record) records_[id] = groups_[group_of(*record)][id] = record;
}

// A read that overlapped a write could put an older row over a newer one.
template <typename T>
Task<T> Shelf::in_turn(Task<T> task) {
  while (busy_) co_await turn_ended_.wait();
  busy_ = true;
  const std::shared_ptr<void> turn(nullptr, [this](void*) {
    busy_ = false;
    turn_ended_.notify();
  });
  co_return co_await task;
}

Task<bool> Shelf::use_keys(Keyring keys) {
  if (keys_ == keys) co_return true;
  std::optional<Keyring> before = std::exchange(keys_, std::move(keys));
  if (!co_await in_turn(read({}, true))) {
    keys_ = std::move(before);
    co_return false;
  }
  const auto closed = std::ranges::count_if(with_prefix(""), [](const auto& record) { return !record->secret.root(); });
  if (closed != 0) spdlog::warn("no key opens {} stored credentials; see gateway.credentials.previous_keys", closed);
  co_return true;
}

Task<bool> Shelf::sync(std::string id) { return in_turn(read(std::move(id), false)); }

// Before there are keys, use_keys() has yet to read every row.
std::set<std::string> Shelf::follow(std::span<const store::News::Item> items) {
  ++news_count_;
  for (const store::News::Item& item : keys_ ? items : items.first(0)) take_up(item.key, item.row);
  return std::exchange(changed_owners_, {});
}

void Shelf::take_up(const std::string& id, const std::optional<store::Row>& row) {
  const RecordPtr before = find(id);
  if (before && row && before->version >= std::strtoll(row->state.c_str(), nullptr, 10)) return;
  const RecordPtr after = row ? open(id, row->state, row->value) : nullptr;
  place(id, after);
  // A vault has no epoch, and is written with each change of a credential in it.
  if (before && after && !after->epoch().empty() && before->epoch() == after->epoch()) return;
  for (const RecordPtr& record : {before, after}) {
    if (record) add_owner(changed_owners_, record->facts);
  }
}

Task<bool> Shelf::read(std::string id, bool reopen) {
  std::vector<store::Row> rows;
  // Rows that were read before news came could undo it.
  for (std::optional<std::uint64_t> known; std::exchange(known, news_count_) != news_count_;) {
    if (id.empty()) {
      auto all = co_await store_.rows(table);
      if (!all) co_return false;
      rows = *std::move(all);
    } else {
      const auto one = co_await store_.row(table, id);
      if (!one) co_return false;
      rows.assign(*one ? 1 : 0, one->value_or(store::Row()));
    }
  }
  std::set<std::string_view> stored;
  for (const store::Row& row : rows) {
    stored.insert(row.key);
    if (reopen) {
      place(row.key, open(row.key, row.state, row.value));
    } else {
      take_up(row.key, row);
    }
  }
  for (const RecordPtr& record : with_prefix(id)) {
    if ((id.empty() || record->id == id) && !stored.contains(record->id)) take_up(record->id, std::nullopt);
  }
  co_return true;
}

Task<Shelf::Status> Shelf::write(store::NewEvent event, std::vector<Edit> edits, OnFailure on_failure) {
  return in_turn(commit(std::move(event), std::move(edits), on_failure));
}

Task<Shelf::Status> Shelf::commit(store::NewEvent event, std::vector<Edit> edits, OnFailure on_failure) {
  using enum store::Change::Action;
  store::Commit commit{.events = {std::move(event)}};
  for (const Edit& edit : edits) {
    if (find(edit.id) != edit.before) co_return Status::conflict;
    // By the clock too, so that a record that is made again is newer than the one that was erased.
    const std::int64_t version =
        std::max<std::int64_t>(store::now().time_since_epoch().count(), edit.before ? edit.before->version + 1 : 0);
    store::Change& change = commit.changes.emplace_back(
        store::Change{.action = edit.before ? put : insert, .table = table, .key = edit.id});
    if (edit.before) change.expected_state = std::to_string(edit.before->version);
    if (edit.facts.empty()) {
      change.action = erase;
      continue;
    }
    change.state = std::to_string(version);
    change.value =
        json::Object().raw("facts", edit.facts).string("sealed", keys().seal(edit.secret, edit.id + edit.facts)).take();
  }
  const Status status = (co_await store_.commit(commit)).status;
  if (status == Status::conflict) co_await read({}, false);
  if (status == Status::conflict || (status == Status::unknown && on_failure == OnFailure::drop)) co_return status;
  for (const store::Change& change : commit.changes)
    place(change.key, change.action == erase ? nullptr : open(change.key, change.state, change.value));
  if (status == Status::unknown) store_.append(std::move(commit));
  co_return status;
}

}  // namespace mcpgate::vaults
