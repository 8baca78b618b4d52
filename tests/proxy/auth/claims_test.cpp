#include "proxy/auth/claims.hpp"

#include <gmock/gmock.h>

#include "mcp/json/writer.hpp"
#include "proxy/auth/jwt.hpp"
#include "proxy/auth/throttle.hpp"
#include "proxy/auth/token_cache.hpp"
#include "support/config_fixture.hpp"

namespace mcpgate::auth {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Optional;

class Claims : public testing::Test {
 protected:
  // The edits change a good token's claims. It is 1000 s past the epoch.
  std::expected<Identity, Rejection> read(std::initializer_list<json::Edit> edits) const {
    const auto good = json::Document::trusted(R"({"iss":"https://idp","aud":"https://gw/mcp","sub":"ann","exp":1001})");
    return read_claims(
        {.header = {{"alg", "RS256"}}, .claims = oauth::parse_document(json::splice(good.root(), edits)).value()}, oidc,
        Identity::Time(1000s));
  }
  std::optional<std::vector<std::string>> groups(std::initializer_list<json::Edit> edits) const {
    return read(edits).value().actor.groups;
  }

  config::Oidc oidc{.issuer = "https://idp",
                    .audiences = {"https://gw/mcp"},
                    .people = config::People{.issuer = "https://idp", .audience = "people", .client_id = "console"}};
};

TEST_F(Claims, TimesAreNumbersAndExpiryHasNoGrace) {
  for (const char* time : {"1000", "-1", "\"2000\"", "null", "1e999", ""}) EXPECT_FALSE(read({{"exp", time}})) << time;
  for (const char* time : {"1000.5", "2e3", "1e300"}) EXPECT_TRUE(read({{"exp", time}})) << time;
  EXPECT_TRUE(read({{"nbf", "1060"}}));
  EXPECT_FALSE(read({{"nbf", "1061"}}));
  EXPECT_FALSE(read({{"nbf", "\"0\""}}));
}

TEST_F(Claims, TheAudienceGivesOneRoleOrNone) {
  EXPECT_EQ(read({{"aud", R"(["account","https://gw/mcp"])"}})->roles, Roles{Role::agent});
  EXPECT_EQ(read({{"aud", R"("people")"}, {"azp", R"("console")"}})->roles, Roles{Role::person});
  EXPECT_THAT(read({{"aud", R"("https://gw/mcp/db")"}})->only_paths, ElementsAre("/mcp/db"));
  for (const char* audience :
       {R"(["people","https://gw/mcp/db"])", R"("https://gw")", R"("https://gw.evil/mcp/db")", "[]"})
    EXPECT_FALSE(read({{"aud", audience}})) << audience;
  for (const char* claim : {"azp", "client_id", "cid", "appid"})
    EXPECT_FALSE(read({{"aud", R"("people")"}, {claim, R"("an-mcp-host")"}})) << claim;
}

TEST_F(Claims, GroupsMayBeNestedOrNamespaced) {
  EXPECT_THAT(groups({{"groups", R"("eng")"}}), Optional(ElementsAre("eng")));
  oidc.groups_claim = "realm_access.roles";
  EXPECT_THAT(groups({{"realm_access", R"({"roles":["a","b"]})"}}), Optional(ElementsAre("a", "b")));
  oidc.groups_claim = "https://example.com/groups";
  EXPECT_THAT(groups({{"https://example.com/groups", R"(["a"])"}}), Optional(ElementsAre("a")));
  oidc.groups_claim = "resource_access.gw.example.roles";
  EXPECT_THAT(groups({{"resource_access", R"({"gw.example":{"roles":["a"]}})"}}), Optional(ElementsAre("a")));
}

TEST_F(Claims, GroupsThatAreLeftOutOrMalformedAreUnknown) {
  EXPECT_EQ(groups({}), std::nullopt);
  oidc.missing_groups_are_none = true;
  EXPECT_THAT(groups({}), Optional(testing::IsEmpty()));
  EXPECT_EQ(groups({{"groups", R"(["a",1])"}}), std::nullopt);
  EXPECT_EQ(groups({{"_claim_names", R"({"groups":"src1"})"}}), std::nullopt);
  EXPECT_EQ(groups({{"hasgroups", "true"}}), std::nullopt);
}

TEST_F(Claims, ThePrincipalIsTheChosenClaimAfterItsPrefix) {
  oidc.principal_claim = "email";
  oidc.principal_prefix = "sso:";
  EXPECT_EQ(read({{"email", R"("ann@example.com")"}})->actor.principal, "sso:ann@example.com");
  EXPECT_FALSE(read({{"email", R"("ann@example.com")"}, {"email_verified", "false"}}));
  EXPECT_FALSE(read({{"email", R"("ann\nbob")"}}));
  EXPECT_FALSE(read({}));
}

TEST_F(Claims, RequiringAGroupKeepsOutEveryoneElse) {
  oidc.require_group = true;
  oidc.groups = {{.group = "eng"}};
  for (const auto& [claim, admitted] : {std::pair(R"(["eng"])", true), {R"(["Eng"])", false}, {"", false}}) {
    Identity identity = read({{"groups", claim}}).value();
    EXPECT_EQ(!apply_groups(identity, oidc, "a"), admitted) << claim;
  }
}

using SignInSettings = test::ConfigFixture;

TEST_F(SignInSettings, UnsafeOnesStopTheLoad) {
  const std::string base = R"("issuer": "https://idp.example", "audience": "https://gw/mcp", )";
  for (const auto& [members, fault] : std::vector<std::pair<std::string, std::string>>{
           {R"("issuer": "http://idp.example", "audience": "a")", "must be https"},
           {R"("issuer": "http://127.0.0.1.example", "audience": "a")", "must be https"},
           {R"("issuer": "http://[::1]:1", "audience": [])", "must not be empty"},
           {base + R"("algorithms": ["HS256"])", "unknown value"},
           {base + R"("algorithms": ["none"])", "unknown value"},
           {base + R"("people": {"audience": "https://gw/mcp", "client_id": "c"})", "must differ"},
           {base + R"("people": {"audience": "https://gw/mcp/people", "client_id": "c"})", "must differ"},
           {base + R"("groups": [{"group": "g", "roles": ["agent"]}])", "people never have it"},
           {base + R"("groups": [{"group": "g", "servers": ["absent"]}])", "unknown value"},
           {base + R"("require_group": true)", "nobody could sign in"}}) {
    EXPECT_THAT(errors(with_gateway(R"("auth": {"oidc": {)" + members + "}}")), only(fault)) << members;
  }
}

TEST_F(SignInSettings, ApproversAreSelfOrGroupsAndOnlyOfAsks) {
  const auto rule = [&](const std::string& members) {
    return errors(with_gateway(R"("rules": [{"id": "r", )" + members + "}]"));
  };
  EXPECT_THAT(rule(R"("effect": "deny", "approvers": "self")"), only("only an ask rule"));
  EXPECT_THAT(rule(R"("effect": "ask", "approvers": ["self"])"), only("stands alone"));
  for (const std::string value : {"[]", "[1]", R"("dba")", "{}"})
    EXPECT_THAT(rule(R"("effect": "ask", "approvers": )" + value), only("one or more groups")) << value;
}

TEST(VerifiedTokens, ThoseInUseStayWhileOthersAreDropped) {
  TokenCache cache(100);
  const auto identity = std::make_shared<const Identity>();
  cache.add("in.use", identity);
  cache.add("left.alone", identity);
  for (int count = 0; count < 1000; ++count) {
    cache.add("token." + std::to_string(count), identity);
    ASSERT_EQ(cache.find("in.use"), identity);
  }
  EXPECT_EQ(cache.find("left.alone"), nullptr);
  EXPECT_LT(identity.use_count(), 30);
}

TEST(SignInThrottle, AdmitsABurstAndThenOneEachInterval) {
  Throttle throttle(1s, 2);
  const transport::Clock::time_point start(1h);
  std::vector<bool> admitted;
  for (const auto after : {0s, 0s, 0s, 1s, 1s, 60s, 60s, 60s}) admitted.push_back(throttle.admit("a", start + after));
  EXPECT_THAT(admitted, ElementsAre(true, true, false, true, false, true, true, false));
}

}  // namespace
}  // namespace mcpgate::auth
