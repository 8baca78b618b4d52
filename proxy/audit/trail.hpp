#pragma once

#include "proxy/config/current.hpp"
#include "proxy/fleet/fleet.hpp"
#include "proxy/store/signing.hpp"
#include "proxy/store/store.hpp"
#include "proxy/store/upkeep.hpp"

// What keeps the log trustworthy and of bounded size: signed checkpoints, erasure, retention with its archives, backups
// and the CSV form.
namespace mcpgate::audit {

struct Refusal {
  int status = 503;
  std::string message = "The store is failing.";
};

struct Erasure {
  std::string event;    // that records it
  bool purged = false;  // no copy is left in the store's files
};

// Signs the log, erases from it and prunes it. It belongs to the home loop. Of several replicas, the leader does what
// is periodic.
class Trail {
 public:
  Trail(store::Store& store, fleet::Fleet& fleet, const config::Current& config, std::string_view master_key);

  // Before anything is written: signs what the last run left unsigned, and says so. Throws if the store fails.
  // A replica leaves that to start(), which knows whether an older one is still running.
  transport::Task<> open(std::vector<std::string> earlier_master_keys);
  void start();
  // Ends with a checkpoint.
  transport::Task<> stop();

  [[nodiscard]] std::string public_key() const { return key_.public_key(); }
  // A checkpoint that is the log's last event, or was a moment ago.
  transport::Task<std::expected<std::string, Refusal>> checkpoint();
  // `record` says who asks for it, and why.
  transport::Task<std::expected<Erasure, Refusal>> erase(std::string id, store::NewEvent record);
  // Archives and prunes one run of old events. False if there is none, or it has to wait.
  store::Read<bool> prune(const config::Config& config);

 private:
  transport::Task<store::Receipt> commit_signed(store::NewEvent event, store::Seq number,
                                                std::shared_ptr<store::Upkeep> upkeep = {});
  transport::Task<std::expected<std::string, Refusal>> read_back(store::Seq seq);
  transport::Task<std::expected<store::Seq, Refusal>> erasable(std::string id);
  transport::Task<> sign_leftovers();
  transport::Task<bool> tell_archiving(store::Seq through);
  transport::Task<> sign_if_new();
  transport::Task<> purge();
  transport::Task<> sweep();
  store::Read<std::optional<store::Link>> next_cut(const config::Config& config);
  transport::Task<> keep_signing();
  transport::Task<> keep_pruning();
  transport::Task<> counted(transport::Task<> chore);
  // False once the trail is stopping.
  transport::Task<bool> rest(transport::Duration time);

  store::Store& store_;
  fleet::Fleet& fleet_;
  const config::Current& config_;
  store::SigningKey key_;
  std::vector<std::string> known_keys_;
  store::Seq inherited_through_ = store_.head();

  store::Seq last_signed_ = 0;
  store::Seq last_checkpoint_ = 0;
  bool purge_due_ = false;
  // An erasure must not slip in behind the archive that is being written.
  store::Seq archiving_through_ = 0;
  // The same for the leader's archive, from a row whose state is that seq.
  static constexpr const char* archiving_table = "archiving";
  std::atomic<store::Seq> archiving_elsewhere_ = 0;
  std::size_t erasures_under_way_ = 0;
  std::size_t chores_ = 0;
  std::atomic<bool> stopping_ = false;
  transport::Wakeup changed_;
};

}  // namespace mcpgate::audit
