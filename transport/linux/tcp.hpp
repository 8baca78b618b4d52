#pragma once

#include <cstddef>

#include "transport/sockets.hpp"

namespace mcpgate::transport {

// Non-blocking, with keep-alive probes and without Nagle's delay. Accepted sockets inherit the last two.
UniqueFd open_tcp_socket(int family);
// Non-blocking. Without a descriptor, errno says why.
UniqueFd accept_connection(int listener, SocketAddress& peer);
// Written to the socket, and not yet acknowledged by the peer.
std::size_t unacknowledged_bytes(int socket);

struct PeerState {
  bool closed = false;  // known before all that it sent has been read
  bool reset = false;
};
PeerState peer_state(int socket);

}  // namespace mcpgate::transport
