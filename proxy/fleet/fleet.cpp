#include "proxy/fleet/fleet.hpp"

#include <algorithm>
#include <stdexcept>

#include "transport/on_loop.hpp"

namespace mcpgate::fleet {

using transport::Task;

bool Fleet::has(store::ReplicaId replica) const {
  home_.require_current();
  return replica == self() || std::ranges::binary_search(replicas_, replica);
}

void Fleet::share(store::Change change) {
  if (shared()) store_.append({.changes = {std::move(change)}});
}

Task<bool> Fleet::catch_up() {
  if (!shared()) co_return true;
  co_return !store_.fault() && (co_await transport::on_loop(home_, store_.commit({}))).ok();
}

const Mirror& Fleet::mirror_of(std::string_view table) const {
  return *std::ranges::find(mirrors_, table, &Mirror::table);
}

void Fleet::watch() {
  std::vector<std::string> tables;
  tables.reserve(mirrors_.size());
  for (const Mirror& mirror : mirrors_) tables.emplace_back(mirror.table);
  store_.watch(std::move(tables), [this](store::News news) {
    std::erase_if(news.items, [&](const store::News::Item& item) {
      const Mirror& mirror = mirror_of(item.table);
      if (mirror.use == Mirror::Use::in_gates) mirror.follow({&item, 1}, Source::news);
      return mirror.use == Mirror::Use::in_gates;
    });
    if (news.items.empty() && !news.replicas) return;
    home_.post([this, news = std::move(news)]() mutable { deliver(std::move(news)); });
  });
}

Task<> Fleet::load() {
  home_.require_current();
  if (shared()) watch();
  for (const Mirror& mirror : mirrors_) {
    if (mirror.use == Mirror::Use::among_replicas && !shared()) continue;
    const std::string table(mirror.table);
    auto rows = co_await store_.rows(table);
    if (!rows) throw std::runtime_error("cannot read the " + table + ": " + rows.error());
    std::vector<store::News::Item> items;
    items.reserve(rows->size());
    for (store::Row& row : *rows) items.push_back({table, row.key, std::move(row)});
    mirror.follow(items, Source::start);
  }
  co_await catch_up();
  phase_ = Phase::loaded;
  for (store::News& news : std::exchange(early_news_, {})) deliver(std::move(news));
}

void Fleet::start() {
  home_.require_current();
  phase_ = Phase::started;
  for (const auto& follower : replica_followers_) transport::run_logging_failure(follower);
}

void Fleet::stop() {
  home_.require_current();
  phase_ = Phase::stopped;
}

void Fleet::deliver(store::News news) {
  if (phase_ == Phase::loading) early_news_.push_back(std::exchange(news, {}));
  if (phase_ == Phase::stopped) return;
  if (news.replicas) {
    replicas_ = *news.replicas;
    size_ = replicas_.size();
    leads_ = !replicas_.empty() && replicas_.front() == self();
  }
  for (Items rest = news.items; !rest.empty();) {
    const auto other = std::ranges::find_if(rest, [&](const auto& item) { return item.table != rest.front().table; });
    transport::run_logging_failure([&] { mirror_of(rest.front().table).follow({rest.begin(), other}, Source::news); });
    rest = {other, rest.end()};
  }
  if (news.replicas && phase_ == Phase::started) start();
}

}  // namespace mcpgate::fleet
