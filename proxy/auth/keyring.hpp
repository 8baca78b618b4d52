#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "proxy/auth/identity.hpp"
#include "proxy/auth/key_terms.hpp"
#include "proxy/store/store.hpp"
#include "transport/published.hpp"

namespace mcpgate::auth {

// By digest, so that the time a lookup takes says nothing about any key.
struct KeyIndex {
  std::map<std::array<char, 32>, std::shared_ptr<const Identity>> by_digest;
  // Of keys without an owner, for which the name is the principal.
  std::set<std::string, std::less<>> ownerless;

  void add(Identity identity);
  [[nodiscard]] std::shared_ptr<const Identity> find(const std::array<char, 32>& digest) const;
};

using StoredKeys = transport::Published<KeyIndex>;

// The keys that were made through the API, of which the store holds only digests. It belongs to the home loop, and
// publishes them for the others.
class Keyring {
 public:
  struct NewKey {
    config::Key terms;  // with its secret
    std::optional<store::Time> expires_at;
    bool for_hook = false;
    bool groups_unknown = false;
  };

  // A row's key is the name, its state the digest in hex, and its value the description.
  static constexpr const char* table = "keys";

  Keyring(store::Store& store, StoredKeys& published);

  void follow(std::span<const store::News::Item> items);
  void use_terms(KeyTerms terms);
  [[nodiscard]] std::shared_ptr<const KeyIndex> current() const { return current_.get(); }

  // Each key's description in JSON, in the order of their names.
  store::Read<std::vector<std::string>> list();
  // `record` says who asks, and is completed here. Gives the description. A name that is taken is a conflict.
  transport::Task<std::expected<std::string, store::Receipt::Status>> create(store::NewEvent record, NewKey key);
  // An unknown name is a conflict.
  transport::Task<store::Receipt::Status> revoke(store::NewEvent record, std::string name);

 private:
  void replace(const std::string& name, const std::optional<store::Row>& row);

  store::Store& store_;
  KeyTerms terms_;
  StoredKeys& current_;
};

}  // namespace mcpgate::auth
