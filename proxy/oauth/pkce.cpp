#include "proxy/oauth/pkce.hpp"

#include "mcp/base64.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::oauth {

std::string new_code_verifier() { return transport::random_alphanumeric(64); }

std::string code_challenge(std::string_view verifier) {
  return mcp::to_base64url(transport::sha256({verifier}).view());
}

}  // namespace mcpgate::oauth
