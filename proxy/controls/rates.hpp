#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "policy/rules/rate_limits.hpp"
#include "proxy/fleet/fleet.hpp"
#include "transport/periodic.hpp"

namespace mcpgate::controls {

// The counts of the rate limits, which replicas share through the store. Sums are always kept there. Thread-safe.
class Rates {
 public:
  using Limits = std::span<const policy::LimitUse>;

  Rates(store::Store& store, fleet::Fleet& fleet);

  // Why one more call would be refused, if it would.
  std::optional<policy::Reason> refusal(Limits limits, std::string_view principal);

  void observe(policy::Decision& decision, std::string_view principal);

  // Counts one call with the commit that records it. For a sum or among replicas that happens within the commit, while
  // no other can write, and otherwise at once. The object and what it was given must outlive the commit.
  class Count {
   public:
    Count(Rates& rates, Limits limits, std::string_view principal, store::Commit& commit);
    Count(const Count&) = delete;
    Count& operator=(const Count&) = delete;
    ~Count() = default;

    // Why the call is refused. It is asked before the commit, and again if that has failed.
    [[nodiscard]] const std::optional<policy::Reason>& refusal() const { return refusal_; }

   private:
    std::optional<policy::Reason> refusal_;
  };

 private:
  void follow(fleet::Items items, fleet::Source source);
  transport::Task<> sweep();

  store::Store& store_;
  fleet::Fleet& fleet_;
  policy::RateCounters counters_;
  transport::Periodic sweeping_;
};

}  // namespace mcpgate::controls
