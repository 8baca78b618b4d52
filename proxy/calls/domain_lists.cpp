#include "proxy/calls/domain_lists.hpp"

#include <algorithm>
#include <vector>

#include "policy/auto/path_text.hpp"
#include "policy/auto/url.hpp"

namespace mcpgate::calls {
namespace {

std::optional<std::string> host_in(std::string_view place) {
  return policy::url_host(place.contains("://") ? std::string(place) : "https://" + std::string(place));
}

bool covers_host(json::Value list, const std::string& host, bool with_paths) {
  return std::ranges::any_of(list.elements(), [&](json::Value entry) {
    const std::optional<std::string> domain = host_in(entry.string());
    return domain && (with_paths || !entry.string().contains('/')) &&
           (host == *domain || host.ends_with('.' + *domain));
  });
}

std::vector<std::string> places_named(std::string_view tool, json::Value input) {
  if (tool == "web_fetch") return {std::string(input["url"].string())};
  constexpr std::string_view site = "site:";
  std::vector<std::string> places;
  const std::string query = policy::text::lower(input["query"].string());
  for (const std::string_view word : policy::text::split(query, " \t\r\n()\"")) {
    if (word.starts_with(site)) places.emplace_back(word.substr(site.size()));
  }
  for (const json::Value domain : input["allowed_domains"].elements()) places.emplace_back(domain.string());
  return places;
}

}  // namespace

bool is_domain_entry(std::string_view entry, bool may_have_path) {
  const std::string_view host = may_have_path ? entry.substr(0, entry.find('/')) : entry;
  return host.find_first_of(":/*@?# ") == std::string_view::npos && host_in(host);
}

std::optional<policy::Reason> domain_refusal(json::Value tool_config, json::Value input) {
  const json::Value allowed = tool_config["allowed_domains"];
  const json::Value blocked = tool_config["blocked_domains"];
  if (!allowed && !blocked) return {};
  const std::string_view tool = tool_config["name"].string();
  for (const std::string& place : places_named(tool, input)) {
    const std::optional<std::string> host = host_in(place);
    // A search's entry may be for part of a site. That part is the host's to keep to.
    if (host && (allowed ? covers_host(allowed, *host, tool == "web_search")
                         : !covers_host(blocked, *host, tool == "web_fetch")))
      continue;
    return policy::Reason{.code = "domain_not_allowed",
                          .message = host ? policy::text::brief(*host) + " is not a domain that this tool may use."
                                          : "The address has no clear host, and this tool has a list of domains."};
  }
  return {};
}

}  // namespace mcpgate::calls
