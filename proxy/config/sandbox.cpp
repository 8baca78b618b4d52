#include "proxy/config/sandbox.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "mcp/characters.hpp"
#include "transport/linux/confinement.hpp"
#include "transport/sockets.hpp"
#include "transport/url.hpp"

namespace mcpgate::config {
namespace {

bool is_name_label(std::string_view label) {
  return !label.empty() && label.size() < 64 &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string_view::npos;
}

std::filesystem::path without_links(const std::filesystem::path& path) {
  std::error_code unreadable;
  const std::filesystem::path real = weakly_canonical(path, unreadable);
  return unreadable ? path : real;
}

}  // namespace

std::string normal_host(std::string_view text) {
  constexpr std::size_t longest_name = 253;
  constexpr std::string_view mapped_ipv4{"\0\0\0\0\0\0\0\0\0\0\xFF\xFF", 12};
  if (text.contains('\0')) return {};
  if (std::string bytes = transport::parse_ip_address(std::string(text)); !bytes.empty()) {
    if (bytes.starts_with(mapped_ipv4)) bytes.erase(0, mapped_ipv4.size());
    std::array<char, INET6_ADDRSTRLEN> address{};
    return ::inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), address.data(), address.size());
  }
  std::string name = mcp::lower(text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
  const std::vector<std::string_view> labels = transport::split(name, '.');
  if (labels.empty() || name.size() > longest_name || !std::ranges::all_of(labels, is_name_label)) return {};
  // The resolver reads 127.1 and 0x7f000001 as addresses.
  in_addr as_address{};
  const bool ends_in_number = labels.back().find_first_not_of("0123456789") == std::string_view::npos;
  return ends_in_number || ::inet_aton(name.c_str(), &as_address) != 0 ? "" : name;
}

std::expected<HostPattern, std::string> HostPattern::parse(std::string_view text) {
  if (text.contains('/')) return std::unexpected("expected HOST or HOST:PORT, with no scheme, path or range");
  HostPattern pattern;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && !text.ends_with(']')) {
    if (text.find(':') != colon && !text.starts_with('['))
      return std::unexpected("an IPv6 address needs brackets, as in [::1]:5432");
    const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), pattern.port);
    if (error != std::errc() || end != text.end() || pattern.port == 0)
      return std::unexpected("the port must be from 1 to 65535; leave it out for any port");
    text = text.substr(0, colon);
  }
  if (text == "*") return std::unexpected(R"(for every host, write "network": true)");
  const bool wildcard = text.starts_with("*.");
  if (wildcard) text.remove_prefix(2);
  if (text.contains('*')) return std::unexpected(R"("*" may only stand at the start, as in *.example.com)");
  if (text.starts_with('[') && text.ends_with(']') && text.contains(':')) text = text.substr(1, text.size() - 2);
  pattern.host = normal_host(text);
  if (pattern.host.empty() || (wildcard && !transport::parse_ip_address(pattern.host).empty()))
    return std::unexpected("expected a host, such as api.example.com:443, *.example.com or 10.0.0.5:5432");
  if (wildcard) pattern.host.insert(0, "*.");
  return pattern;
}

std::string HostPattern::text() const {
  return (host.contains(':') ? "[" + host + "]" : host) + (port == 0 ? "" : ":" + std::to_string(port));
}

std::string PrivatePaths::objection_to(const std::filesystem::path& listed) const {
  const std::filesystem::path real = without_links(listed);
  const std::filesystem::path real_data = without_links(data_folder);
  if (!data_folder.empty() && (transport::is_within(real_data, real) || transport::is_within(real, real_data)))
    return fmt::format("would expose the gateway's data folder {}; list only the folders that the server needs",
                       data_folder.string());
  // A folder around these may be listed, and they stay closed in it.
  if (transport::is_within(real, without_links(state_folder))) return "would expose the gateway's saved logins";
  for (const std::filesystem::path& secret : secrets) {
    if (transport::is_within(real, without_links(secret)))
      return "holds the gateway's secrets; give the server its own in \"env\", or in a file of its own";
  }
  return {};
}

}  // namespace mcpgate::config
