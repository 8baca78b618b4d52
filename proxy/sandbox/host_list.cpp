#include "proxy/sandbox/host_list.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "transport/sockets.hpp"
#include "transport/url.hpp"

namespace mcpgate::sandbox {
namespace {

// Programs choose freely among these, so listing one lists all.
constexpr std::array<std::string_view, 3> names_of_loopback{"localhost", "127.0.0.1", "::1"};

}  // namespace

HostList::HostList(std::vector<config::HostPattern> patterns, std::string_view hosts_file, bool any_name)
    : patterns_(std::move(patterns)), any_name_(any_name) {
  for (const std::string_view line : transport::split(hosts_file, '\n')) {
    std::istringstream words(std::string(line.substr(0, line.find('#'))));
    std::string address;
    words >> address;
    for (std::string name; words >> name;) {
      // Lists that block advertising send names by the thousand to this address.
      if (address != "0.0.0.0") local_names_.emplace(config::normal_host(address), config::normal_host(name));
    }
  }
}

bool HostList::lists(std::string_view host, std::uint16_t port) const {
  return std::ranges::any_of(patterns_, [&](const config::HostPattern& pattern) {
    const std::string_view listed = pattern.host;
    return (pattern.port == 0 || pattern.port == port) &&
           (listed.starts_with('*') ? host.ends_with(listed.substr(1)) : host == listed);
  });
}

std::optional<HostList::Passage> HostList::admit(const Destination& wanted) const {
  const auto& [host, port] = wanted;
  if (host.empty() || port == 0) return {};
  const bool is_loopback = std::ranges::count(names_of_loopback, host) != 0;
  for (const std::string_view name : names_of_loopback) {
    if (is_loopback && lists(name, port)) return Passage{{std::string(name), port}, true};
  }
  if (!transport::parse_ip_address(host).empty()) {
    const auto [first, last] = local_names_.equal_range(host);
    const bool by_name = std::any_of(
        first, last, [&](const auto& entry) { return lists(entry.second, port) || (any_name_ && !leads_here(host)); });
    return by_name || lists(host, port) ? std::optional(Passage{wanted, true}) : std::nullopt;
  }
  if (!lists(host, port)) return any_name_ && !is_loopback ? std::optional(Passage{wanted}) : std::nullopt;
  return Passage{wanted, host.ends_with(".localhost") || std::ranges::any_of(local_names_, [&](const auto& entry) {
                           return entry.second == host;
                         })};
}

bool leads_here(std::string_view address) {
  const std::string host = config::normal_host(address.substr(0, address.find('%')));
  return host.starts_with("127.") || host.starts_with("0.") || host.starts_with("169.254.") ||
         host.starts_with("fe80:") || host == "::1" || host == "::" || host == "fd00:ec2::254";
}

}  // namespace mcpgate::sandbox
