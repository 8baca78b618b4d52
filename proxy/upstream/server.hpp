#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "proxy/config/config.hpp"
#include "proxy/upstream/credential.hpp"
#include "proxy/upstream/link.hpp"
#include "transport/byte_budget.hpp"
#include "transport/loop.hpp"
#include "transport/workers.hpp"

namespace mcpgate::sandbox {
struct Guarded;
struct Report;
}  // namespace mcpgate::sandbox

namespace mcpgate::upstream {

struct Health {
  enum class State : std::uint8_t { starting, ready, failed };
  State state = State::starting;
  std::optional<mcp::Revision> revision;
  std::string last_error;
  std::size_t connections = 0;  // live processes or server sessions
};

// One configured server under one credential, with what all links to it share: its era, backoff, health and HTTP
// pool. Thread-safe.
class Server {
 public:
  virtual ~Server() = default;
  // A link for the calling loop. `listener` gets what belongs to no request, such as list changes. With
  // shared isolation all links lead to one connection, which declares no client capabilities.
  virtual std::shared_ptr<Link> link(ClientProfile profile, std::weak_ptr<Peer> listener) = 0;
  // A link for listings alone, to a short-lived process that all hosts of one revision and with the same capabilities
  // share. Null if a link of one's own costs no process.
  virtual std::shared_ptr<Link> lister(const ClientProfile& profile, std::weak_ptr<Peer> listener) = 0;
  [[nodiscard]] virtual Health health() const = 0;
  // For a stdio server.
  [[nodiscard]] virtual sandbox::Report sandbox_report() const = 0;
};

// Keeps the gateway-wide cap on child processes, and reaps idle connections. Thread-safe.
class Supervisor {
 public:
  // Applied to all text from a server before it is cut short, logged or put in an error.
  using Mask = std::function<std::string(std::string_view)>;

  // Without `workers`, even large messages are parsed on the loops.
  static std::shared_ptr<Supervisor> create(transport::Loops& loops, transport::ByteBudget& budget,
                                            const config::Limits& limits, Mask mask,
                                            transport::Workers* workers = nullptr);
  virtual ~Supervisor() = default;

  // Starts nothing. A fault in the definition, such as an unreadable CA file, shows as a failed server.
  virtual std::shared_ptr<Server> add(std::shared_ptr<const config::Server> definition,
                                      std::shared_ptr<Credential> credential = nullptr) = 0;
  // Binds servers that start afterwards, and at once all that any server sends.
  virtual void guard(sandbox::Guarded guarded) = 0;
  virtual void set_limits(const config::Limits& limits) = 0;
  // Fails what is still running, ends every connection, and returns when all children are gone.
  virtual transport::Task<> shut_down() = 0;
};

}  // namespace mcpgate::upstream
