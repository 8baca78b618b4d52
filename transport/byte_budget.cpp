#include "transport/byte_budget.hpp"

#include <algorithm>
#include <utility>

namespace mcpgate::transport {
namespace {

constexpr std::size_t small_lease = 64 * 1024;

}  // namespace

std::size_t ByteBudget::Account::margin() const {
  constexpr std::size_t least_margin = std::size_t{16} << 20U;
  return std::max(limit / 4, least_margin);
}

bool ByteBudget::overdrawn() const {
  const std::size_t now = used();
  return now > limit() && now - limit() > account_->margin();
}

bool ByteBudget::Share::grow_to(std::size_t bytes, std::size_t leased) {
  if (bytes <= std::max(small_lease, bytes_)) return true;
  const std::size_t used_then = account_.used + (bytes - leased);
  const std::scoped_lock lock(account_.mutex);
  const auto share = account_.shares.find(holder_);
  const std::size_t held_then = (share == account_.shares.end() ? 0 : share->second) + (bytes - bytes_);
  if (used_then + (held_then / 4) > account_.limit) return false;
  account_.shares[holder_] = held_then;
  bytes_ = bytes;
  return true;
}

bool ByteBudget::Share::add_small(std::size_t bytes) {
  const std::size_t used = account_.used;
  // While there is plenty, ordinary requests are spared the lock.
  if (bytes_ != 0 || bytes == 0 || used < account_.limit / 8) return true;
  const std::scoped_lock lock(account_.mutex);
  std::size_t& held = account_.shares[holder_];
  if (held != 0 && held >= account_.limit / 4 && used > account_.limit + (account_.margin() / 2)) return false;
  held += bytes_ = bytes;
  return true;
}

ByteBudget::Share::~Share() {
  if (bytes_ == 0) return;
  const std::scoped_lock lock(account_.mutex);
  const auto share = account_.shares.find(holder_);
  share->second -= bytes_;
  if (share->second == 0) account_.shares.erase(share);
}

ByteBudget::Lease::Lease(Lease&& other) noexcept
    : account_(std::move(other.account_)), bytes_(std::exchange(other.bytes_, 0)) {}

ByteBudget::Lease& ByteBudget::Lease::operator=(Lease&& other) noexcept {
  const std::size_t taken = std::exchange(other.bytes_, 0);
  force(0);
  account_ = std::move(other.account_);
  bytes_ = taken;
  return *this;
}

ByteBudget::Lease::~Lease() { force(0); }

bool ByteBudget::Lease::resize_within_limit(std::size_t bytes) {
  return resize_under(bytes, account_ == nullptr ? 0 : account_->limit);
}

bool ByteBudget::Lease::resize(std::size_t bytes) {
  const bool ordinary = account_ != nullptr && bytes <= account_->limit / 128;
  return (ordinary && resize_under(bytes, account_->limit + (2 * account_->margin()))) || resize_within_limit(bytes);
}

bool ByteBudget::Lease::resize_under(std::size_t bytes, std::size_t ceiling) {
  if (account_ == nullptr || bytes <= bytes_ || bytes <= small_lease) {
    force(bytes);
    return true;
  }
  const std::size_t more = bytes - bytes_;
  std::size_t used = account_->used;
  do {
    if (more > ceiling || used > ceiling - more) return false;
  } while (!account_->used.compare_exchange_weak(used, used + more));
  bytes_ = bytes;
  return true;
}

void ByteBudget::Lease::force(std::size_t bytes) {
  // The difference wraps around when the lease shrinks, which subtracts.
  if (account_ != nullptr && bytes != bytes_) account_->used += bytes - bytes_;
  bytes_ = bytes;
}

}  // namespace mcpgate::transport
