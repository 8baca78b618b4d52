#include "proxy/oauth/resource.hpp"

#include "mcp/message.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/oauth/document.hpp"
#include "proxy/oauth/provider.hpp"

namespace mcpgate::oauth {

std::string canonical_resource(std::string_view url) {
  const auto [origin, path] = config::origin_and_path(url);
  return config::comparable_url(origin + path).value_or("");
}

bool covers(std::string_view identifier, std::string_view url) {
  const std::string resource = canonical_resource(identifier);
  return !resource.empty() && (canonical_resource(url) + '/').starts_with(resource + '/');
}

transport::Task<std::expected<Answer, std::string>> probe(const Web& web, const config::Server& server,
                                                          std::string_view method, std::string_view token) {
  constexpr std::string_view greeting =
      R"({"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"mcpgate","version":"probe"}})";
  transport::ClientRequest request{
      .method = "POST",
      .headers = {{"Content-Type", "application/json"}, {"Accept", "application/json, text/event-stream"}},
      .body = mcp::request_text("1", method, method == "initialize" ? greeting : "{}")};
  if (!token.empty()) request.headers.push_back({"Authorization", "Bearer " + std::string(token)});
  for (const auto& [name, value] : server.headers) {
    if (!transport::equal_ignoring_case(name, "Authorization")) request.headers.push_back({name, value});
  }
  const Web direct{web.guard, {server.ca_file, server.certificate_file, server.key_file}};
  co_return co_await direct.send(server.url, std::move(request), true);
}

transport::Task<std::expected<Resource, std::string>> discover_resource(const Web& web, std::string_view url,
                                                                        const Challenge& challenge) {
  const auto [origin, path] = config::origin_and_path(url);
  std::vector<std::string> places;
  if (!challenge.resource_metadata.empty()) places.push_back(challenge.resource_metadata);
  if (!path.empty()) places.push_back(origin + "/.well-known/oauth-protected-resource" + path);
  places.push_back(origin + "/.well-known/oauth-protected-resource");
  for (const std::string& place : places) {
    const auto answer = co_await web.get(place);
    if (!answer) co_return std::unexpected(answer.error());
    const std::optional<Document> found = parse_document(answer->body);
    if (answer->status != 200 || !found) continue;
    Resource resource{.identifier = text_at(*found, "resource"),
                      .issuers = texts_at(*found, "authorization_servers"),
                      .scopes = texts_at(*found, "scopes_supported")};
    if (resource.issuers.empty()) co_return std::unexpected("the server's metadata names no authorization server");
    co_return resource;
  }
  co_return Resource{.identifier = canonical_resource(url)};
}

}  // namespace mcpgate::oauth
