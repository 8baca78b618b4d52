#include "proxy/auth/resource_metadata.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "mcp/json/writer.hpp"

namespace mcpgate::auth {
namespace {

// Some hosts refuse any resource but the URL that they were given.
std::string resource_at(const config::Oidc& oidc, std::string_view endpoint_url) {
  const bool is_known = oidc.resources.empty() || std::ranges::count(oidc.resources, endpoint_url) != 0;
  return is_known ? std::string(endpoint_url) : oidc.resources.front();
}

std::vector<std::string> scopes_for(const config::Oidc& oidc, const std::string& resource) {
  constexpr std::string_view placeholder = "{resource}";
  std::vector<std::string> scopes = oidc.scopes;
  for (std::string& scope : scopes) {
    if (scope.starts_with(placeholder)) scope.replace(0, placeholder.size(), resource);
  }
  return scopes;
}

}  // namespace

std::string base_url(const config::Config& config, const transport::RequestHead& head) {
  if (!config.public_url.empty()) return config.public_url;
  const bool secure = config.tls.on_listener() || config.tls.ended_by_proxy;
  return fmt::format("{}://{}", secure ? "https" : "http", head.headers["host"]);
}

std::string resource_metadata(const config::Oidc& oidc, std::string_view endpoint_url) {
  const std::string resource = resource_at(oidc, endpoint_url);
  boost::json::object metadata{{"resource", resource},
                               {"authorization_servers", boost::json::array{boost::json::string(oidc.issuer)}}};
  if (const std::vector<std::string> scopes = scopes_for(oidc, resource); !scopes.empty())
    metadata["scopes_supported"] = boost::json::array(scopes.begin(), scopes.end());
  metadata["bearer_methods_supported"] = boost::json::array{"header"};
  metadata["resource_name"] = "mcpgate";
  return boost::json::serialize(metadata);
}

std::string challenge(const config::Config& config, const transport::RequestHead& head, bool is_mcp_endpoint,
                      const Rejection& rejection) {
  std::string header = R"(Bearer realm="mcpgate")";
  // A JSON string is also a quoted string of HTTP, as long as it has no control characters.
  const auto add = [&](std::string_view name, std::string_view value) {
    header += fmt::format(", {}={}", name, json::quote(value));
  };
  if (rejection.code == "invalid_token") {
    add("error", rejection.code);
    add("error_description", rejection.message);
  }
  if (!config.auth.oidc || !is_mcp_endpoint) return header;
  add("resource_metadata", base_url(config, head).append(metadata_path).append(head.path));
  const config::Oidc& oidc = *config.auth.oidc;
  const std::vector<std::string> scopes = scopes_for(oidc, resource_at(oidc, base_url(config, head).append(head.path)));
  if (!scopes.empty()) add("scope", fmt::format("{}", fmt::join(scopes, " ")));
  return header;
}

}  // namespace mcpgate::auth
