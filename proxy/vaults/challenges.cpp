#include "proxy/vaults/challenges.hpp"

namespace mcpgate::vaults {

Challenges::Challenges(fleet::Fleet& fleet, std::string_view master_key)
    : fleet_(fleet), key_(transport::hmac_sha256(master_key, "login challenges")) {
  fleet.mirror({table, std::bind_front(&Challenges::follow, this), fleet::Mirror::Use::among_replicas});
}

void Challenges::note(const std::string& login_id, std::string_view header) {
  const std::scoped_lock lock(mutex_);
  const auto known = headers_.extract(login_id);
  if (!header.empty()) headers_.emplace(login_id, header);
  if (known ? known.mapped() == header : header.empty()) return;
  // Sealed, since it may quote the token that was refused.
  fleet_.share({.action = header.empty() ? store::Change::Action::erase : store::Change::Action::put,
                .table = table,
                .key = login_id,
                .value = transport::seal(key_, header, login_id)});
}

oauth::Challenge Challenges::of(const std::string& login_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = headers_.find(login_id);
  return found == headers_.end() ? oauth::Challenge() : oauth::parse_challenge(found->second);
}

void Challenges::follow(fleet::Items items, fleet::Source /*source*/) {
  const std::scoped_lock lock(mutex_);
  for (const store::News::Item& item : items) {
    headers_.erase(item.key);
    if (item.row) headers_.emplace(item.key, transport::unseal(key_, item.row->value, item.key).value_or(""));
  }
}

}  // namespace mcpgate::vaults
