#include "proxy/controls/rates.hpp"

#include <algorithm>

#include "proxy/store/labels.hpp"

namespace mcpgate::controls {
namespace {

// A row's state is when its counter runs out, in milliseconds.
constexpr const char* counts_table = "rate_counts";

}  // namespace

Rates::Rates(store::Store& store, fleet::Fleet& fleet) : store_(store), fleet_(fleet) {
  fleet.mirror({counts_table, std::bind_front(&Rates::follow, this), fleet::Mirror::Use::in_gates});
}

void Rates::follow(fleet::Items items, fleet::Source source) {
  using enum policy::RateCounters::IfKnown;
  const bool starts = source == fleet::Source::start;
  for (const store::News::Item& item : items) {
    if (item.row) counters_.restore(item.key, item.row->value, starts ? keep : replace, store::now());
  }
  if (starts) sweeping_.start(std::chrono::minutes(10), std::bind_front(&Rates::sweep, this));
}

std::optional<policy::Reason> Rates::refusal(Limits limits, std::string_view principal) {
  return limits.empty() ? std::nullopt : counters_.refusal(limits, principal, store::now());
}

void Rates::observe(policy::Decision& decision, std::string_view principal) {
  if (!decision.limits.empty()) counters_.observe(decision, principal, store::now());
}

Rates::Count::Count(Rates& rates, Limits limits, std::string_view principal, store::Commit& commit) {
  if (limits.empty()) return;
  // A restart takes about as long as a short window, so only those are not worth a row with each call.
  const auto is_kept = [](const auto& use) { return use.limit->sum || use.limit->window > std::chrono::minutes(1); };
  if (!rates.fleet_.shared() && std::ranges::none_of(limits, is_kept)) {
    refusal_ = rates.counters_.take(limits, principal, store::now());
    return;
  }
  refusal_ = rates.refusal(limits, principal);
  commit.gate = [this, &rates, limits, principal](std::vector<store::Change>& changes) {
    std::vector<policy::SavedCounter> changed;
    refusal_ = rates.counters_.take(limits, principal, store::now(), &changed);
    for (policy::SavedCounter& counter : changed) {
      changes.push_back({.table = counts_table,
                         .key = std::move(counter.key),
                         .state = std::to_string(counter.expires.time_since_epoch().count()),
                         .value = std::move(counter.saved)});
    }
    return !refusal_;
  };
}

transport::Task<> Rates::sweep() {
  if (!fleet_.leads()) co_return;
  const auto rows = co_await store_.rows(counts_table);
  if (!rows) co_return;
  for (const store::Row& row : *rows) {
    if (store::parse_decimal(row.state) > store::now().time_since_epoch().count()) continue;
    store_.append({.changes = {{.action = store::Change::Action::erase,
                                .table = counts_table,
                                .key = row.key,
                                .expected_state = row.state}}});
  }
}

}  // namespace mcpgate::controls
