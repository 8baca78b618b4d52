#include "proxy/asks/ask_holders.hpp"

#include "proxy/fleet/ownership.hpp"
#include "proxy/fleet/peers.hpp"

namespace mcpgate::asks {
namespace {

using transport::Task;

constexpr const char* holders_table = "ask_holders";

}  // namespace

AskHolders::AskHolders(store::Store& store, fleet::Peers& peers) : store_(store), peers_(peers), fleet_(peers.fleet()) {
  fleet_.mirror({holders_table, std::bind_front(&AskHolders::follow, this), fleet::Mirror::Use::among_replicas});
  fleet_.follow_replicas(std::bind_front(&AskHolders::release_those_of_the_dead, this));
}

void AskHolders::follow(fleet::Items items, fleet::Source /*source*/) {
  for (const store::News::Item& item : items) {
    holders_.erase(item.key);
    if (item.row) holders_.emplace(item.key, fleet::owner_in(*item.row));
  }
}

void AskHolders::release_those_of_the_dead() {
  if (!fleet_.leads()) return;
  std::erase_if(holders_, [&](const auto& entry) {
    if (fleet_.has(entry.second)) return false;
    store_.append({.changes = {fleet::transfer(holders_table, entry.first, entry.second, 0)}});
    return true;
  });
}

store::ReplicaId AskHolders::holder_of(const Ask& ask) const {
  const auto found = holders_.find(ask.use.id.nonce);
  return found == holders_.end() ? 0 : found->second;
}

bool AskHolders::elsewhere(const Ask& ask) const {
  const store::ReplicaId holder = holder_of(ask);
  return !ask.waiter && holder != fleet_.self() && peers_.present(holder);
}

void AskHolders::hold(const Ask& ask) {
  if (holder_of(ask) == fleet_.self()) return;
  holders_[ask.use.id.nonce] = fleet_.self();
  fleet_.share({.table = holders_table, .key = ask.use.id.nonce, .state = std::to_string(fleet_.self())});
}

Task<bool> AskHolders::claim(const Ask& ask) {
  if (!fleet_.shared()) co_return true;
  if (elsewhere(ask)) co_return false;
  store::Change change = fleet::transfer(holders_table, ask.use.id.nonce, holder_of(ask), fleet_.self());
  const bool claimed = (co_await store_.commit({.changes = {std::move(change)}})).ok();
  if (claimed) holders_[ask.use.id.nonce] = fleet_.self();
  co_return claimed;
}

void AskHolders::release(const Ask& ask) {
  if (holder_of(ask) != fleet_.self()) return;
  holders_.erase(ask.use.id.nonce);
  fleet_.share(fleet::transfer(holders_table, ask.use.id.nonce, fleet_.self(), 0));
}

}  // namespace mcpgate::asks
