#include "proxy/config/addresses.hpp"

#include <arpa/inet.h>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <charconv>

#include "transport/url.hpp"

namespace mcpgate::config {

std::optional<Address> parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {};
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty() || host.find_first_of(bracketed ? "/[] " : ":/[] ") != std::string_view::npos) return {};

  Address address{.host = std::string(host)};
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
  if (error != std::errc() || end != text.end()) return {};
  return address;
}

bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24U == 127;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return host == "localhost";
}

std::optional<std::string> comparable_url(std::string_view text) {
  const std::string whole = transport::with_whole_host(text);
  const auto parsed = boost::urls::parse_uri(whole);
  if (!parsed || parsed->encoded_host().empty()) return {};
  const bool secure = parsed->scheme_id() == boost::urls::scheme::https;
  if (!secure && parsed->scheme_id() != boost::urls::scheme::http) return {};
  if (transport::port_number(parsed->port(), secure) == 0) return {};

  boost::urls::url url(*parsed);
  url.normalize().remove_fragment();
  if (url.port_number() == (secure ? 443 : 80)) url.remove_port();
  std::string comparable(url.buffer());
  if (comparable.ends_with('/')) comparable.pop_back();
  return comparable;
}

std::pair<std::string, std::string> origin_and_path(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#"));
  const std::size_t start = std::min(url.size(), url.find('/', url.find("://") + 3));
  std::string_view path = url.substr(start);
  if (path.ends_with('/')) path.remove_suffix(1);
  return {std::string(url.substr(0, start)), std::string(path)};
}

std::optional<Address> loopback_address(std::string_view redirect_uri) {
  constexpr std::string_view scheme = "http://";
  if (!redirect_uri.starts_with(scheme) || !comparable_url(redirect_uri)) return {};
  auto address = parse_address(origin_and_path(redirect_uri).first.substr(scheme.size()));
  return address && is_loopback(address->host) ? address : std::nullopt;
}

}  // namespace mcpgate::config
