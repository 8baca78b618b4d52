#include "proxy/sandbox/proxy_request.hpp"

#include <fmt/format.h>

namespace mcpgate::sandbox {

std::optional<ProxyRequest> read_proxy_request(const transport::MessageHead& head) {
  using transport::equal_ignoring_case;
  constexpr std::string_view scheme = "http://";
  const bool is_tunnel = head.method == "CONNECT";
  if (!is_tunnel && !equal_ignoring_case(head.target.substr(0, scheme.size()), scheme)) return {};
  const std::string_view rest = head.target.substr(is_tunnel ? 0 : scheme.size());
  const std::string_view authority = is_tunnel ? rest : rest.substr(0, rest.find_first_of("/?"));
  const auto destination = config::HostPattern::parse(authority);
  if (!destination || destination->host.starts_with('*') || (is_tunnel && destination->port == 0)) return {};
  ProxyRequest request{*destination};
  if (is_tunnel) return request;

  if (request.destination.port == 0) request.destination.port = 80;
  const std::string_view path = rest.substr(authority.size());
  request.head = fmt::format("{} {}{} HTTP/1.{}\r\nHost: {}\r\n", head.method, path.starts_with('/') ? "" : "/", path,
                             head.is_http_1_0 ? 0 : 1, authority);
  for (const auto& [name, value] : head.headers.all) {
    const bool is_ours = equal_ignoring_case(name, "Host") || equal_ignoring_case(name, "Connection") ||
                         equal_ignoring_case(name.substr(0, 6), "Proxy-");
    if (!is_ours && !transport::append_header(request.head, name, value)) return {};
  }
  request.head += head.headers["Upgrade"].empty() ? "Connection: close\r\n\r\n" : "Connection: Upgrade\r\n\r\n";
  return request;
}

}  // namespace mcpgate::sandbox
