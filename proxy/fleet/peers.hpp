#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "proxy/fleet/fleet.hpp"
#include "transport/crypto.hpp"
#include "transport/http_client.hpp"
#include "transport/http_server.hpp"

namespace mcpgate::fleet {

// Both ends of the way between replicas: a listener of its own, with TLS under a key that only they have. Thread-safe.
class Peers {
 public:
  Peers(Fleet& fleet, store::Store& store, transport::ByteBudget& budget, std::string_view master_key);

  [[nodiscard]] Fleet& fleet() const { return fleet_; }
  [[nodiscard]] transport::TlsIdentity tls() const { return {.shared_key = std::string(key_.view())}; }

  // These three are for the home loop. join() tells the others where this one listens, and throws if the store fails.

  transport::Task<> join(std::string address);
  void announce_leaving();
  std::function<void(store::ReplicaId)> on_leaving = [](store::ReplicaId) {};

  // Whether it has a lease and did not refuse the last connection. True of this one.
  [[nodiscard]] bool present(store::ReplicaId replica) const;

  // Returns when this replica has followed all that any had appended, and the others all that this one had stored.
  // One that is slow to answer is not waited for.
  transport::Task<> synchronize();

  enum class Delivery : std::uint8_t {
    answered,   // the exchange is complete, perhaps with an error
    declined,   // the request is not that replica's
    unreached,  // it certainly did not arrive
    malformed,  // it was not sent
    cut,        // it may have arrived, and no reply came
  };
  transport::Task<Delivery> forward(store::ReplicaId replica, transport::Exchange& exchange, std::string_view body);
  static void decline(transport::Exchange& exchange);

  // For each request on the listener. False if it has been answered; otherwise it is a caller's.
  transport::Task<bool> receive(transport::Exchange& exchange);

 private:
  // A request that is on its way, which ends early if its replica loses the lease.
  struct Errand {
    transport::Loop::Handle loop{transport::Loop::current()};
    transport::Cancellation cancellation;
  };
  struct Peer {
    std::shared_ptr<transport::HttpClient> client;
    bool has_lease = false;
    bool refusing = false;
  };
  using Sent = std::expected<std::unique_ptr<transport::Response>, transport::HttpError>;

  void learn(const std::string& key, const std::optional<store::Row>& card);
  void follow_leases();
  [[nodiscard]] store::Change card() const;
  transport::Task<Sent> send(store::ReplicaId replica, transport::ClientRequest request, std::string_view address,
                             transport::Cancellation& cancellation);
  std::shared_ptr<Errand> begin_errand(store::ReplicaId replica);
  transport::Task<> prompt(store::ReplicaId replica);

  Fleet& fleet_;
  store::Store& store_;

  transport::ByteBudget& budget_;
  transport::Digest key_;
  std::string address_;
  bool leaving_ = false;

  mutable std::mutex mutex_;
  std::map<store::ReplicaId, Peer> peers_;
  std::map<const Errand*, std::pair<store::ReplicaId, std::weak_ptr<Errand>>> errands_;
};

}  // namespace mcpgate::fleet
