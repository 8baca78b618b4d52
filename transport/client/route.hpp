#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>

namespace mcpgate::transport {

// An http or https URL, taken apart.
struct HttpUrl {
  bool secure = false;
  std::string host;  // an IPv6 address has no brackets here
  std::uint16_t port = 0;
  std::string host_header;
  std::string host_and_port;
  std::string target;
  std::string basic_authorization;  // from the user and password, if any
};

struct Route {
  HttpUrl server;
  std::optional<HttpUrl> proxy;
};

// Reads the proxy variables of the environment. The error never repeats a URL.
std::expected<Route, std::string> route_to(std::string_view url, bool may_use_proxy = true);

// Whether the host is on this machine or matches the list: names with their subdomains, addresses, CIDR ranges
// or `*`.
bool bypasses_proxy(const std::string& host, std::string_view no_proxy);

}  // namespace mcpgate::transport
