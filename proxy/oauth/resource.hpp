#pragma once

#include "proxy/config/config.hpp"
#include "proxy/oauth/challenge.hpp"
#include "proxy/oauth/web.hpp"

namespace mcpgate::oauth {

// A server as a protected resource (RFC 9728).
struct Resource {
  std::string identifier;
  std::vector<std::string> issuers;
  std::vector<std::string> scopes;
};

// The server's URL without its query, which may hold a secret.
std::string canonical_resource(std::string_view url);
// Whether a resource of this identifier can be the server at that URL.
bool covers(std::string_view identifier, std::string_view url);

// Sends the server one request of that method, and reads only the head of the reply. The token may be empty.
transport::Task<std::expected<Answer, std::string>> probe(const Web& web, const config::Server& server,
                                                          std::string_view method, std::string_view token);
// A server that publishes nothing is taken for its own provider, as in revision 2025-03-26. The caller must
// judge the identifier that the metadata names.
transport::Task<std::expected<Resource, std::string>> discover_resource(const Web& web, std::string_view url,
                                                                        const Challenge& challenge);

}  // namespace mcpgate::oauth
