#include "proxy/oauth/login.hpp"

#include <gmock/gmock.h>

#include "proxy/oauth/document.hpp"
#include "proxy/oauth/pkce.hpp"
#include "transport/http_server.hpp"

namespace mcpgate::oauth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Document, IsRefusedIfAnyObjectRepeatsAKey) {
  for (const char* twice : {R"({"a":1,"a":1})", R"({"a":1,"\u0061":2})", R"({"l":[{"a":{"b":1},"a":0}]})",
                            R"({"q":"\\","a":"\":","a":1})", R"({"\ud800":1,"\ud801":2})"})
    EXPECT_FALSE(parse_document(twice)) << twice;
  EXPECT_TRUE(parse_document(R"({"a":"x:\":\\","b":{"a":[{"a":1},{"a":2}]}})"));
  for (const char* other : {"[]", "1", "", R"({"a":1}x)", R"({"a":"\)", R"({"a":"\ud8)"})
    EXPECT_FALSE(parse_document(other)) << other;
}

TEST(Document, SurvivesANameThatWasCutInsideAnEmoji) {
  const auto cut = parse_document(R"({"name":"\ud83d\ude00\ud83d","path":"\\ud83d"})");
  EXPECT_EQ(text_at(cut.value(), "name"), "\U0001F600\uFFFD");
  EXPECT_EQ(text_at(cut.value(), "path"), "\\ud83d");
}

TEST(Pkce, GivesTheChallengeOfTheRfcsExample) {
  EXPECT_EQ(code_challenge("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"),
            "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
}

TEST(Challenge, IsReadFromTheBearerSchemeAlone) {
  const Challenge found = parse_challenge(
      R"(Basic scope="no", bearer realm="a, scope=\"no\"", Scope = "read write",error=invalid_token, DPoP error="no")");
  EXPECT_EQ(found.scope, "read write");
  EXPECT_EQ(found.error, "invalid_token");
  for (const char* broken : {"", "=", "Bearer =", "Bearer scope", R"(Bearer a="\)", ", ,=,\""})
    EXPECT_EQ(parse_challenge(broken).scope, "") << broken;
}

TEST(Provider, IsLookedForInTheOrderOfTheSpecification) {
  EXPECT_THAT(provider_metadata_urls("https://a.example/t/"),
              ElementsAre("https://a.example/.well-known/oauth-authorization-server/t",
                          "https://a.example/.well-known/openid-configuration/t",
                          "https://a.example/t/.well-known/openid-configuration"));
}

TEST(Resource, CoversOnlyUrlsAtOrUnderIt) {
  EXPECT_TRUE(covers("HTTPS://a.example:443/", "https://a.example/mcp?key=1"));
  EXPECT_TRUE(covers("https://a.example/mcp", "https://a.example/mcp/"));
  for (const char* other :
       {"https://a.example/m", "https://a.example/mcp/x", "https://a.exampl", "http://a.example", ""})
    EXPECT_FALSE(covers(other, "https://a.example/mcp")) << other;
}

TEST(AuthorizationResponse, MustBeFromTheProviderThatWasAskedAndForThisLogin) {
  Login login{.state = "s", .issuer = "https://a.example"};
  EXPECT_EQ(authorization_code(login, "code=c%2B&state=s"), "c+");
  EXPECT_THAT(authorization_code(login, "error=access_denied&state=s").error(), HasSubstr("access_denied"));
  EXPECT_THAT(authorization_code(login, "error=access_denied&state=s&iss=other").error(),
              testing::Not(HasSubstr("denied")));
  for (const char* bad :
       {"code=c", "code=c&state=t", "code=c&code=d&state=s", "code=c&state=s&iss=https://a.example/", "%"})
    EXPECT_FALSE(authorization_code(login, bad)) << bad;
  login.issuer_in_response = true;
  EXPECT_FALSE(authorization_code(login, "code=c&state=s"));
  EXPECT_EQ(authorization_code(login, "code=c&state=s&iss=https://a.example"), "c");
}

transport::Task<> answer_empty(std::shared_ptr<transport::Exchange> exchange) {
  co_return exchange->respond(200, "text/plain", "");
}

transport::Task<> get_through(std::string url, transport::AddressFilter filter, std::string& outcome) {
  transport::Cancellation never;
  const auto client = transport::HttpClient::create(url, {}, nullptr, std::move(filter)).value();
  const auto response = co_await client->send({}, never);
  outcome = response ? std::to_string((*response)->status()) : response.error().message;
}

TEST(AddressFilter, SeesWhatANameResolvesToAndCanStopTheConnection) {
  transport::ByteBudget budget(1U << 20U);
  transport::Loops loops(1);
  const transport::HttpServer server(loops, budget, {.host = "127.0.0.1"}, answer_empty);
  const std::string url = "http://localhost:" + std::to_string(server.port());
  std::string outcome;
  transport::Loop loop;
  loop.run(get_through(url, [](std::string_view address) { return address != "127.0.0.1"; }, outcome));
  EXPECT_THAT(outcome, HasSubstr("not allowed"));
  loop.run(get_through(url, [](std::string_view /*address*/) { return true; }, outcome));
  EXPECT_EQ(outcome, "200");
  loops.stop();
}

}  // namespace
}  // namespace mcpgate::oauth
