#include "proxy/controls/policy_watch.hpp"

#include <spdlog/spdlog.h>

#include "mcp/json/writer.hpp"
#include "proxy/store/labels.hpp"

namespace mcpgate::controls {
namespace {

// A row's key is a replica, and its value the digest of that replica's policy.
constexpr const char* policies_in_force_table = "replica_policies";

}  // namespace

PolicyWatch::PolicyWatch(fleet::Fleet& fleet, events::Journal& journal, std::atomic<bool>& differ)
    : fleet_(fleet), journal_(journal), differ_(differ) {
  const auto follow = [this](fleet::Items items, fleet::Source) {
    for (const store::News::Item& item : items) {
      const store::ReplicaId replica = store::parse_decimal(item.key).value_or(0);
      if (replica == fleet_.self()) {
        // It had been declared dead.
        if (!item.row) publish();
      } else if (item.row) {
        digests_[replica] = item.row->value;
      } else {
        digests_.erase(replica);
      }
    }
    compare();
  };
  fleet.mirror({policies_in_force_table, follow, fleet::Mirror::Use::among_replicas});
  fleet.follow_replicas([this] { compare(); });
}

void PolicyWatch::publish() {
  fleet_.share(
      {.table = policies_in_force_table, .key = std::to_string(fleet_.self()), .value = digests_[fleet_.self()]});
}

void PolicyWatch::note_policy(std::string digest) {
  digests_[fleet_.self()] = std::move(digest);
  publish();
  compare();
}

void PolicyWatch::note_reload(bool taken) {
  reading_.last_reload_taken = taken;
  if (!taken) ++reading_.rejected_reloads;
}

void PolicyWatch::compare() {
  std::set<std::string_view> distinct;
  for (const auto& [replica, digest] : digests_) {
    if (fleet_.has(replica)) distinct.insert(digest);
  }
  reading_.policies = distinct.size();
  differ_ = distinct.size() > 1;
}

void PolicyWatch::report() {
  json::Object by_replica;
  std::erase_if(digests_, [&](const auto& entry) {
    const std::string key = std::to_string(entry.first);
    if (fleet_.has(entry.first)) by_replica.string(key, entry.second);
    if (fleet_.has(entry.first) || !fleet_.leads()) return false;
    fleet_.share({.action = store::Change::Action::erase, .table = policies_in_force_table, .key = key});
    return true;
  });
  const bool differ = differ_;
  if (std::exchange(reported_difference_, differ) == differ) return;
  const std::string policies = by_replica.take();
  if (differ) {
    spdlog::warn("the replicas' policies differ, so give each the same file and reload it: {}", policies);
  } else {
    spdlog::info("the replicas have the same policy again");
  }
  if (!fleet_.leads()) return;
  journal_.append({.type = differ ? "gateway.policies_differ" : "gateway.policies_agree",
                   .details = json::Object().raw("policies", policies).take()});
}

}  // namespace mcpgate::controls
