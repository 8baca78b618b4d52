#include "proxy/upstream/server.hpp"

#include <map>
#include <mutex>

#include "proxy/upstream/direct_link.hpp"
#include "proxy/upstream/environment.hpp"
#include "proxy/upstream/shared_link.hpp"

namespace mcpgate::upstream {
namespace {

class SupervisedServer final : public Server {
 public:
  SupervisedServer(std::shared_ptr<ServerState> state, transport::Loops& loops)
      : state_(std::move(state)),
        shared_(state_->definition().shared ? shared_connection(loops.next(), state_, {.revision = modern_revision})
                                            : nullptr) {}

  std::shared_ptr<Link> link(ClientProfile profile, std::weak_ptr<Peer> listener) override {
    if (shared_) return shared_link(shared_, std::move(listener));
    return DirectLink::create(transport::Loop::current(), state_,
                              std::make_shared<LinkState>(std::move(profile), std::move(listener)));
  }

  std::shared_ptr<Link> lister(const ClientProfile& profile, std::weak_ptr<Peer> listener) override {
    // What a server lists may depend on its caller's roots.
    if (shared_ || !state_->is_stdio() || declares(profile.capabilities, "roots/list")) return nullptr;
    const std::scoped_lock lock(mutex_);
    std::weak_ptr<SharedConnection>& known = listers_[{profile.revision, profile.capabilities}];
    std::shared_ptr<SharedConnection> connection = known.lock();
    if (!connection) {
      known = connection = shared_connection(transport::Loop::current(), state_,
                                             {.revision = profile.revision,
                                              .capabilities = profile.capabilities,
                                              .principal = profile.principal,
                                              .lists_only = true});
      std::erase_if(listers_, [](const auto& entry) { return entry.second.expired(); });
    }
    return shared_link(std::move(connection), std::move(listener));
  }

  [[nodiscard]] Health health() const override { return state_->health(); }
  [[nodiscard]] sandbox::Report sandbox_report() const override {
    return state_->roster().warden().report(state_->shared_definition(), program_of(state_->definition()));
  }

 private:
  std::shared_ptr<ServerState> state_;
  std::shared_ptr<SharedConnection> shared_;
  std::mutex mutex_;
  std::map<std::pair<mcp::Revision, std::string>, std::weak_ptr<SharedConnection>> listers_;
};

class RosterSupervisor final : public Supervisor {
 public:
  RosterSupervisor(transport::Loops& loops, transport::ByteBudget& budget, Mask mask, transport::Workers* workers)
      : loops_(loops), budget_(budget), mask_(std::move(mask)), workers_(workers) {}

  std::shared_ptr<Server> add(std::shared_ptr<const config::Server> definition,
                              std::shared_ptr<Credential> credential) override {
    return std::make_shared<SupervisedServer>(
        std::make_shared<ServerState>(std::move(definition), roster_, budget_, mask_, std::move(credential), workers_),
        loops_);
  }

  void guard(sandbox::Guarded guarded) override { roster_->warden().guard(std::move(guarded)); }
  void set_limits(const config::Limits& limits) override { roster_->limits().set(limits); }
  transport::Task<> shut_down() override { return roster_->shut_down(); }

 private:
  transport::Loops& loops_;
  transport::ByteBudget& budget_;
  Mask mask_;
  transport::Workers* workers_;
  std::shared_ptr<Roster> roster_ = std::make_shared<Roster>();
};

}  // namespace

std::shared_ptr<Supervisor> Supervisor::create(transport::Loops& loops, transport::ByteBudget& budget,
                                               const config::Limits& limits, Mask mask, transport::Workers* workers) {
  auto supervisor = std::make_shared<RosterSupervisor>(loops, budget, std::move(mask), workers);
  supervisor->set_limits(limits);
  return supervisor;
}

}  // namespace mcpgate::upstream
