#include "support/config_fixture.hpp"

namespace mcpgate::config {
namespace {

class ServerAuthConfig : public test::ConfigFixture {
 protected:
  static std::string with_auth(const std::string& members, const std::string& more = {}) {
    return with_server(R"("type": "url", "url": "https://a.example/mcp", "auth": {)" + members + "}" + more);
  }
};

TEST_F(ServerAuthConfig, KeepsAClientSecretOutOfTheStoredForm) {
  const std::string secret = std::string(12, 'x') + "9Qw3Lm7Z";
  const Config config = loaded(
      with_auth(R"("type": "client_credentials", "issuer": "https://i.example", "client_id": "c", "client_secret": ")" +
                secret + '"'));
  EXPECT_EQ(config.servers.at(0)->auth.client_secret, secret);
  EXPECT_FALSE(config.servers.at(0)->personal());
  EXPECT_FALSE(config.stored_form.contains(secret));
}

TEST_F(ServerAuthConfig, RefusesWhatCouldSendASecretAstray) {
  EXPECT_THAT(errors(with_auth(R"("type": "oauth", "client_id": "c")")), only("issuer"));
  EXPECT_THAT(errors(with_auth(R"("type": "token_exchange", "client_id": "c")")), only("issuer"));
  EXPECT_THAT(errors(with_auth(R"("type": "oauth", "redirect_uri": "https://b.example/back")")), only("loopback"));
  EXPECT_THAT(errors(with_auth(R"("type": "oauth", "authorization_parameters": {"redirect_uri": "x"})")),
              only("itself"));
  EXPECT_THAT(errors(with_auth(R"("type": "oauth", "authorization_endpoint": "https://i.example/a")")),
              only("required"));
  EXPECT_THAT(errors(with_auth(R"("type": "vault")", R"(, "headers": {"authorization": "x"})")), only("combined"));
  EXPECT_THAT(errors(with_auth(R"("type": "oath", "scopes": [])")), only("oauth"));
  EXPECT_THAT(errors(with_gateway(R"("credentials": {"previous_keys": ["short"]})")), only("16 characters"));
}

}  // namespace
}  // namespace mcpgate::config
