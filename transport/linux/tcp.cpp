#include "transport/linux/tcp.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <array>

namespace mcpgate::transport {
namespace {

struct SocketOption {
  int level;
  int name;
  int value;
};

// A peer that vanished is noticed after two minutes.
constexpr std::array<SocketOption, 5> tcp_options{{{IPPROTO_TCP, TCP_NODELAY, 1},
                                                   {SOL_SOCKET, SO_KEEPALIVE, 1},
                                                   {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                                                   {IPPROTO_TCP, TCP_KEEPINTVL, 15},
                                                   {IPPROTO_TCP, TCP_KEEPCNT, 4}}};

}  // namespace

UniqueFd open_tcp_socket(int family) {
  UniqueFd socket(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return socket;
  for (const auto& [level, name, value] : tcp_options) ::setsockopt(socket.get(), level, name, &value, sizeof(value));
  return socket;
}

UniqueFd accept_connection(int listener, SocketAddress& peer) {
  return UniqueFd(::accept4(listener, peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

std::size_t unacknowledged_bytes(int socket) {
  int bytes = 0;
  ::ioctl(socket, SIOCOUTQ, &bytes);
  return static_cast<std::size_t>(bytes);
}

PeerState peer_state(int socket) {
  pollfd state{socket, POLLRDHUP};
  ::poll(&state, 1, 0);
  return {.closed = (state.revents & POLLRDHUP) != 0, .reset = (state.revents & POLLERR) != 0};
}

}  // namespace mcpgate::transport
