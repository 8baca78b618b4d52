#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <expected>
#include <string>
#include <vector>

#include "transport/descriptor.hpp"

namespace mcpgate::transport {

struct SocketAddress {
  sockaddr_in6 storage{};  // large enough for either family
  socklen_t size = sizeof(storage);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  [[nodiscard]] int family() const { return storage.sin6_family; }
  [[nodiscard]] std::uint16_t port() const { return ntohs(storage.sin6_port); }
  [[nodiscard]] std::string host() const;
};

using Addresses = std::expected<std::vector<SocketAddress>, std::string>;

// Blocks, unless the host is an IP address.
Addresses look_up(const std::string& host, std::uint16_t port);
// That of the first network interface, IPv4 if there is any. Loopback if there is none.
std::string own_address();
// The 4 or 16 bytes of an IP address; empty for any other text.
std::string parse_ip_address(const std::string& text);

}  // namespace mcpgate::transport
