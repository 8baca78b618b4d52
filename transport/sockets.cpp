#include "transport/sockets.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <array>
#include <cstring>

namespace mcpgate::transport {

std::string SocketAddress::host() const {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(get(), size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  const std::string_view host = text.data();
  constexpr std::string_view mapped_ipv4 = "::ffff:";
  return std::string(host.substr(host.starts_with(mapped_ipv4) && host.contains('.') ? mapped_ipv4.size() : 0));
}

Addresses look_up(const std::string& host, std::uint16_t port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &first)) {
    return std::unexpected(error == EAI_SYSTEM ? describe_errno(errno) : ::gai_strerror(error));
  }
  std::vector<SocketAddress> addresses;
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    SocketAddress& address = addresses.emplace_back();
    address.size = std::min(address.size, found->ai_addrlen);
    std::memcpy(address.get(), found->ai_addr, address.size);
  }
  ::freeaddrinfo(first);
  return addresses;
}

std::string own_address() {
  ifaddrs* first = nullptr;
  ::getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> interfaces(first, ::freeifaddrs);
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      const bool leads_out = (entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING;
      if (!leads_out || entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != family) continue;
      SocketAddress address{.size =
                                family == AF_INET ? socklen_t{sizeof(sockaddr_in)} : socklen_t{sizeof(sockaddr_in6)}};
      std::memcpy(address.get(), entry->ifa_addr, address.size);
      // A link-local address means nothing to another machine.
      if (family == AF_INET || address.storage.sin6_scope_id == 0) return address.host();
    }
  }
  return "127.0.0.1";
}

std::string parse_ip_address(const std::string& text) {
  const bool is_v6 = text.contains(':');
  std::string bytes(is_v6 ? 16 : 4, '\0');
  return ::inet_pton(is_v6 ? AF_INET6 : AF_INET, text.c_str(), bytes.data()) == 1 ? bytes : "";
}

}  // namespace mcpgate::transport
