#pragma once

#include <map>
#include <mutex>
#include <set>

#include "mcp/json/document.hpp"
#include "policy/secrets/live_secrets.hpp"
#include "proxy/store/store.hpp"
#include "proxy/vaults/keyring.hpp"

namespace mcpgate::vaults {

// The metadata key that says whose a vault is.
inline constexpr std::string_view owner_key = "mcpgate_owner";

// A vault, one of its credentials, or a login. The seal covers the facts, so nobody who can write to the store
// can send a secret elsewhere or give it to another owner.
struct Record {
  std::string id;
  std::int64_t version = 0;  // rises with each write
  // The official object, with what is ours under "gateway". There `epoch` changes when a person replaces the secret.
  json::Document facts;
  json::Document secret;  // token, refresh_token and client_secret; absent if no key opens it
  bool by_current_key = false;
  std::string url;  // of its server, comparable
  std::shared_ptr<void> masking;

  [[nodiscard]] bool archived() const { return facts["archived_at"].is_string(); }
  [[nodiscard]] bool usable() const { return secret.root() && !archived(); }
  [[nodiscard]] std::string_view epoch() const { return facts["gateway"]["epoch"].string(); }
};
using RecordPtr = std::shared_ptr<const Record>;

// Adds whose vault or login these are the facts of. The gateway's own login has an empty owner.
void add_owner(std::set<std::string>& owners, const json::Document& facts);

struct Edit {
  std::string id;
  RecordPtr before;   // null for a new record
  std::string facts;  // empty: it is erased
  std::string secret = "{}";
};

// The sealed rows of the store, and an open copy of them in memory. The const members are for any
// thread, and the rest for the home loop.
class Shelf {
 public:
  using Status = store::Receipt::Status;
  static constexpr const char* table = "credentials";

  Shelf(store::Store& store, std::shared_ptr<policy::LiveSecrets> secrets)
      : store_(store), secrets_(std::move(secrets)) {}

  [[nodiscard]] RecordPtr find(std::string_view id) const;
  // These give the oldest first.
  [[nodiscard]] std::vector<RecordPtr> in_vault(std::string_view vault_id) const { return group(vault_id); }
  [[nodiscard]] std::vector<RecordPtr> vaults_of(const std::string& owner) const { return group("owner " + owner); }
  [[nodiscard]] std::vector<RecordPtr> with_prefix(std::string_view prefix) const;
  // Newest first, of those whose id is below `before`, unless that is empty.
  [[nodiscard]] std::vector<RecordPtr> newest(std::string_view prefix, std::string_view before, std::size_t limit,
                                              bool include_archived) const;

  // Reads all rows again, if the keys differ. False if the store failed.
  transport::Task<bool> use_keys(Keyring keys);
  const Keyring& keys() { return *keys_; }
  // Takes up what another replica wrote to this record, or with no id to any.
  transport::Task<bool> sync(std::string id = {});
  // Gives the owners whose credentials another replica has changed since the last time, a mere refresh aside.
  std::set<std::string> follow(std::span<const store::News::Item> items);

  // For what cannot be had again, such as a rotated token: it holds, and is written when the store recovers.
  enum class OnFailure : std::uint8_t { drop, keep };
  // Conflicts if any record has changed since it was read.
  transport::Task<Status> write(store::NewEvent event, std::vector<Edit> edits, OnFailure on_failure = OnFailure::drop);

 private:
  using Records = std::map<std::string, RecordPtr, std::less<>>;
  [[nodiscard]] std::vector<RecordPtr> group(std::string_view name) const;
  [[nodiscard]] RecordPtr open(const std::string& id, std::string_view version, const std::string& value) const;
  void place(const std::string& id, const RecordPtr& record);
  void take_up(const std::string& id, const std::optional<store::Row>& row);
  transport::Task<bool> read(std::string id, bool reopen);
  transport::Task<Status> commit(store::NewEvent event, std::vector<Edit> edits, OnFailure on_failure);
  template <typename T>
  transport::Task<T> in_turn(transport::Task<T> task);

  store::Store& store_;
  std::shared_ptr<policy::LiveSecrets> secrets_;
  std::optional<Keyring> keys_;
  std::set<std::string> changed_owners_;
  std::uint64_t news_count_ = 0;
  bool busy_ = false;
  transport::Wakeup turn_ended_;
  mutable std::mutex mutex_;
  Records records_;
  std::map<std::string, Records, std::less<>> groups_;
};

}  // namespace mcpgate::vaults
