#pragma once

#include <functional>
#include <memory>
#include <set>

#include "proxy/sandbox/host_list.hpp"
#include "proxy/sandbox/name_table.hpp"
#include "proxy/sandbox/report.hpp"
#include "transport/linux/connection_line.hpp"
#include "transport/wakeup.hpp"

namespace mcpgate::sandbox {

// The only network of one sandboxed process: its DNS, its HTTP proxy, and the far end of each TCP connection that it
// opens (see transport/linux/connection_line.hpp). It belongs to one loop, and lives until it is closed.
class NetworkProxy : public std::enable_shared_from_this<NetworkProxy> {
 public:
  NetworkProxy(HostList hosts, std::function<void(const Refusal&)> on_refusal)
      : hosts_(std::move(hosts)), on_refusal_(std::move(on_refusal)) {}

  void serve(transport::UniqueFd line);
  // Cuts every connection. No refusal is reported afterwards.
  void close();
  // Returns when nothing is left running after close().
  transport::Task<> settle();

 private:
  class Tunnel;

  void read_line();
  void take(const transport::LineMessage& message, transport::UniqueFd attached);
  void answer_names();
  [[nodiscard]] Destination destination_of(const transport::SocketAddress& address) const;
  [[nodiscard]] bool is_name_service(const Destination& destination) const;
  std::optional<HostList::Passage> admit(const Destination& destination);
  static transport::Task<> run_tunnel(std::shared_ptr<NetworkProxy> self, transport::UniqueFd socket,
                                      Destination destination);

  HostList hosts_;
  std::function<void(const Refusal&)> on_refusal_;
  NameTable names_;
  transport::Descriptor line_;
  transport::Descriptor name_socket_;
  std::set<Tunnel*> tunnels_;
  transport::Wakeup tunnel_ended_;
};

}  // namespace mcpgate::sandbox
