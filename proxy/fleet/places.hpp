#pragma once

#include <expected>
#include <map>
#include <mutex>
#include <set>

#include "proxy/fleet/peers.hpp"

// Each session lives at a place, which the end of its id names, and each place that is in use has one owning replica.
// Sessions that need each other's live state share a place.
namespace mcpgate::fleet {

std::string random_place();
// The same on every replica.
std::string place_for(std::string_view name);
std::string_view place_of(std::string_view session_id);

using PlaceSet = std::set<std::string, std::less<>>;

// Who owns which place. A replica claims one that has no owner within reach when a request for it arrives.
class Places {
 public:
  // What lives at the places. Its functions run on the home loop.
  class Tenant {
   public:
    virtual ~Tenant() = default;
    [[nodiscard]] virtual PlaceSet occupied() const = 0;
    // Lets go of all that is there, and gives what the next owner needs.
    virtual std::vector<store::Change> move_out(const PlaceSet& places) = 0;
  };

  Places(Peers& peers, store::Store& store);
  // Before the fleet is loaded.
  void let_to(Tenant& tenant) { tenant_ = &tenant; }

  [[nodiscard]] Peers& peers() const { return peers_; }

  // Keeps the place here while it lives. Null if the owner has answered the request.
  using Stay = std::shared_ptr<void>;
  struct Failure {
    int status = 503;
    std::string message;
  };
  // While a place is being given up, new calls wait for its next owner, so that the running ones can end.
  enum class Errand : std::uint8_t { new_call, other };
  // On any loop. Takes the request to the place's owner, which may become this replica.
  transport::Task<std::expected<Stay, Failure>> reach(std::string place, transport::Exchange& exchange,
                                                      std::string_view body, Errand errand = Errand::other);

  // A fleet of one owns every place.
  [[nodiscard]] bool owns(std::string_view place) const { return owner_of(place) == self_; }
  [[nodiscard]] bool owns_any() const;
  [[nodiscard]] bool has_owner(std::string_view place) const { return peers_.present(owner_of(place)); }
  // True on one replica: the owner, or the leader if there is none.
  [[nodiscard]] bool looks_after(std::string_view place) const {
    return has_owner(place) ? owns(place) : peers_.fleet().leads();
  }
  // The last two are for the home loop. tidy() gives up places that are no longer in use, and clears away those of the
  // dead.
  transport::Task<> tidy();
  // Hands over each place at a moment when no request is running there, or else at the deadline.
  transport::Task<> leave(transport::Clock::time_point deadline);

 private:
  struct Place {
    store::ReplicaId owner = 0;
    int stays = 0;
    bool moving = false;  // requests wait while it is given up
    transport::Clock::time_point last_used = transport::Clock::now();
  };

  [[nodiscard]] store::ReplicaId owner_of(std::string_view place) const;
  void follow(Items items);
  Stay enter(const std::string& place);
  // Null if the place is not this replica's, or has ceased to be.
  transport::Task<Stay> wait_to_enter(const std::string& place, const transport::Exchange& exchange, Errand errand);
  void learn(const std::string& place, const std::optional<store::Row>& row);
  // Nothing if the store fails, and null if another replica was quicker.
  transport::Task<std::optional<Stay>> claim(std::string place, store::ReplicaId from);
  // Gives up some of this replica's places that are selected. False if there were none.
  transport::Task<bool> release(std::function<bool(const std::string&, const Place&)> selected);

  Peers& peers_;
  store::Store& store_;
  Tenant* tenant_ = nullptr;
  const store::ReplicaId self_ = peers_.fleet().self();

  // Which forwarded requests a leaving replica still takes. Direct ones need no door: its listener has closed.
  enum class Door : std::uint8_t { open, no_new_calls, closed };
  std::atomic<Door> door_ = Door::open;
  bool ever_lost_ = false;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Place>, std::less<>> places_;
};

}  // namespace mcpgate::fleet
