#include "transport/client/route.hpp"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <charconv>
#include <cstdlib>

#include "mcp/base64.hpp"
#include "transport/crypto.hpp"
#include "transport/http.hpp"
#include "transport/sockets.hpp"
#include "transport/url.hpp"

namespace mcpgate::transport {
namespace {

namespace urls = boost::urls;

constexpr std::string_view this_machine = "localhost,127.0.0.0/8,::1,0.0.0.0,::";

std::optional<HttpUrl> parse_http_url(std::string_view text) {
  const std::string whole = with_whole_host(text);
  const auto url = urls::parse_uri(whole);
  if (!url || (url->scheme_id() != urls::scheme::http && url->scheme_id() != urls::scheme::https)) return std::nullopt;
  HttpUrl parts{.secure = url->scheme_id() == urls::scheme::https, .host = url->host_address()};
  parts.port = port_number(url->port(), parts.secure);
  if (parts.host.empty() || parts.host.contains('\0') || parts.port == 0) return std::nullopt;
  const std::string host = url->host_type() == urls::host_type::name ? urls::encode(parts.host, urls::unreserved_chars)
                                                                     : std::string(url->encoded_host());
  parts.host_and_port = host + ":" + std::to_string(parts.port);
  parts.host_header = parts.port == port_number("", parts.secure) ? host : parts.host_and_port;
  parts.target = url->encoded_path().empty() ? "/" : std::string(url->encoded_path());
  if (url->has_query()) parts.target += "?" + std::string(url->encoded_query());
  if (url->has_userinfo()) parts.basic_authorization = "Basic " + mcp::to_base64(url->user() + ":" + url->password());
  return parts;
}

// As in curl, the lower-case spelling wins.
std::string variable(const char* lower, const char* upper) {
  for (const char* name : {lower, upper}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing in the program changes its environment
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return {};
}

bool is_in_range(std::string_view address, std::string_view range) {
  const std::size_t slash = range.find('/');
  std::string text(range.substr(0, slash));
  std::erase_if(text, [](char c) { return c == '[' || c == ']'; });
  const std::string network = parse_ip_address(text);
  std::size_t bits = network.size() * 8;
  if (slash != std::string_view::npos) {
    const auto [end, error] = std::from_chars(range.begin() + slash + 1, range.end(), bits);
    if (error != std::errc() || end != range.end()) return false;
  }
  if (network.size() != address.size() || bits > network.size() * 8) return false;
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool is_in_domain(std::string_view host, std::string_view domain) {
  if (domain.starts_with('*')) domain.remove_prefix(1);
  if (domain.starts_with('.')) domain.remove_prefix(1);
  if (domain.ends_with('.')) domain.remove_suffix(1);
  if (host.ends_with('.')) host.remove_suffix(1);
  if (domain.empty() || domain.size() > host.size()) return false;
  const std::size_t start = host.size() - domain.size();
  return equal_ignoring_case(host.substr(start), domain) && (start == 0 || host[start - 1] == '.');
}

}  // namespace

bool bypasses_proxy(const std::string& host, std::string_view no_proxy) {
  std::string list = std::string(this_machine) + "," + std::string(no_proxy);
  std::ranges::replace(list, ' ', ',');
  const std::string address = parse_ip_address(host);
  return std::ranges::any_of(split(list, ','), [&](std::string_view entry) {
    return entry == "*" || (address.empty() ? is_in_domain(host, entry) : is_in_range(address, entry));
  });
}

std::expected<Route, std::string> route_to(std::string_view url, bool may_use_proxy) {
  auto server = parse_http_url(url);
  if (!server) return std::unexpected("the URL is not a valid http or https URL");
  Route route{.server = *std::move(server)};
  const char* const name = route.server.secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = variable(route.server.secure ? "https_proxy" : "http_proxy", name);
  if (!may_use_proxy || proxy.empty() || bypasses_proxy(route.server.host, variable("no_proxy", "NO_PROXY")))
    return route;
  route.proxy = parse_http_url(proxy.contains("://") ? proxy : "http://" + proxy);
  if (!route.proxy || route.proxy->secure) return std::unexpected(std::string(name) + " must be an http:// URL");
  return route;
}

}  // namespace mcpgate::transport
