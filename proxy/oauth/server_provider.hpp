#pragma once

#include "proxy/config/upstream_auth.hpp"
#include "proxy/oauth/provider.hpp"
#include "proxy/oauth/token.hpp"

// Which provider issues a server's tokens, given what the config says and what the server advertises.
namespace mcpgate::oauth {

// `advertised` are the issuers that the server names, and `fallback` is taken if neither it nor the config names one.
// Endpoints in the config replace those of the metadata. `web` and `auth` must outlive the task.
transport::Task<std::expected<Provider, std::string>> provider_for(const Web& web, const config::ServerAuth& auth,
                                                                   std::vector<std::string> advertised = {},
                                                                   std::string fallback = {});

// The client that the config registers, using a method that the provider has.
Registration configured_client(const config::ServerAuth& auth, const Provider& provider);
// The `resource` parameter for a server whose own identifier is `usual`. Empty: it is left out.
std::string resource_parameter(const config::ServerAuth& auth, const Provider& provider, std::string usual);

}  // namespace mcpgate::oauth
