#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace mcpgate::transport {

// One bound on all buffered messages of the process. Thread-safe. Copies and leases share one account, so
// connections that are still open at exit may outlive the original.
class ByteBudget {
  struct Account {
    std::size_t limit;
    std::atomic<std::size_t> used = 0;
    std::mutex mutex;
    std::map<std::string, std::size_t> shares;

    // How far small and forced leases may go past the limit before new work is refused.
    [[nodiscard]] std::size_t margin() const;
  };

 public:
  explicit ByteBudget(std::size_t bytes) : account_(std::make_shared<Account>(bytes)) {}

  // Gives its bytes back when destroyed.
  class Lease {
   public:
    Lease() = default;
    // Any `bytes` are forced.
    explicit Lease(const ByteBudget& budget, std::size_t bytes = 0) : account_(budget.account_) { force(bytes); }
    Lease(Lease&& other) noexcept;
    Lease& operator=(Lease&& other) noexcept;
    ~Lease();
    // False, and unchanged, if the budget cannot cover it. Small leases always succeed, so that large
    // messages cannot starve ordinary ones.
    [[nodiscard]] bool resize_within_limit(std::size_t bytes);
    // Likewise, but up to a 128th of the limit may be drawn on a reserve beyond it. This is for results, which are
    // lost if they are refused. No new call starts once half of that reserve is gone.
    [[nodiscard]] bool resize(std::size_t bytes);
    // For bytes that are in memory already, and cannot be refused.
    void force(std::size_t bytes);

   private:
    bool resize_under(std::size_t bytes, std::size_t ceiling);

    std::shared_ptr<Account> account_;
    std::size_t bytes_ = 0;
  };

  // Says whose a request's bytes are, so that whoever holds most is refused first. Leases do the paying.
  class Share {
   public:
    // The budget and the holder's name must outlive it.
    Share(const ByteBudget& budget, const std::string& holder) : account_(*budget.account_), holder_(holder) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();
    // Both come before a lease takes the bytes. A large request must leave free a quarter of what its holder then has.
    // `leased` of its bytes are in the budget already. A size that is not large always passes, uncounted.
    [[nodiscard]] bool grow_to(std::size_t bytes, std::size_t leased = 0);
    // For a request that has not counted as large. It is refused only well past the limit, to a holder of a quarter.
    [[nodiscard]] bool add_small(std::size_t bytes);

   private:
    Account& account_;
    const std::string& holder_;
    std::size_t bytes_ = 0;
  };
  // Of a request, in an empty budget.
  [[nodiscard]] std::size_t largest_share() const { return limit() / 5 * 4; }

  // Unbounded if there is no budget.
  static Lease lease_from(const ByteBudget* budget) { return budget != nullptr ? Lease(*budget) : Lease(); }

  [[nodiscard]] std::size_t used() const { return account_->used; }
  [[nodiscard]] std::size_t limit() const { return account_->limit; }
  // Small and forced leases have gone well past the limit. Only taking on no new work can end that.
  [[nodiscard]] bool overdrawn() const;

 private:
  std::shared_ptr<Account> account_;
};

}  // namespace mcpgate::transport
