#pragma once

#include "proxy/auth/keyring.hpp"
#include "proxy/managed/routes.hpp"
#include "proxy/sessions/credential_watch.hpp"
#include "proxy/vaults/broker.hpp"

namespace mcpgate::managed {

// Ends all of a person's access. Each step can be repeated, so after a failure the request is simply sent again.
Handler<SessionParts, controls::Stops, fleet::Fleet, auth::Keyring, sessions::CredentialWatch, vaults::Broker> offboard;

}  // namespace mcpgate::managed
