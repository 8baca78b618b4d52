// Every row of the route table against every kind of credential, through a running gateway.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "proxy/service/routes.hpp"
#include "proxy/service/service.hpp"
#include "support/config_fixture.hpp"
#include "support/test_issuer.hpp"
#include "transport/crypto.hpp"
#include "transport/http_client.hpp"

namespace mcpgate::service {
namespace {

using auth::Role;
using auth::Roles;

constexpr std::string_view refused_by_role = "role may not use";

bool is_under(const Route& route, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return route.pattern.starts_with(prefix); });
}

class RouteRoles : public test::ConfigFixture {
 protected:
  struct Reply {
    int status = 0;
    std::string body;
  };
  struct Holder {
    std::string name;
    std::string secret;
    Roles roles;  // all that it may act as
  };

  RouteRoles() {
    using enum Role;
    std::string keys;
    for (const auto& [name, roles] : std::map<std::string, Roles>{{"agent", {agent}},
                                                                  {"host", {host}},
                                                                  {"approver", {approver}},
                                                                  {"auditor", {auditor}},
                                                                  {"admin", {admin, host, approver, auditor}}}) {
      holders.push_back({name, transport::random_alphanumeric(32), roles});
      keys += fmt::format(R"({{"name": "{0}", "roles": ["{0}"], "key": "{1}"}},)", name, holders.back().secret);
    }
    holders.push_back({"an MCP token", issuer.token("mcp"), {agent}});
    holders.push_back({"a person", issuer.token("people"), {person}});
    service.emplace(loaded(with_gateway(fmt::format(
        R"("listen": "127.0.0.1:0", "threads": 1, "auth": {{"keys": [{}], "oidc": {}}})", keys, issuer.settings()))));
    client = transport::HttpClient::create(service->url()).value();
  }

  transport::Task<> exchange(transport::ClientRequest request, Reply& reply) const {
    transport::Cancellation never;
    const auto response = (co_await client->send(std::move(request), never)).value();
    reply.status = response->status();
    // A success may be a stream without end.
    if (reply.status >= 400) reply.body = (co_await response->read_all(1U << 20U)).value();
  }

  Reply send(std::string_view method, std::string_view pattern, const std::string& secret) {
    std::string path(pattern);
    while (path.contains("{}")) path.replace(path.find("{}"), 2, "absent");
    Reply reply;
    loop.run(exchange({.method = method, .target = path, .headers = {{"x-api-key", secret}}}, reply));
    return reply;
  }

  test::TestIssuer issuer;
  std::vector<Holder> holders;
  std::optional<Service> service;
  transport::Loop loop;
  std::shared_ptr<transport::HttpClient> client;
};

TEST_F(RouteRoles, EveryRouteAdmitsExactlyTheRolesOfItsRow) {
  for (const Route& route : routes()) {
    SCOPED_TRACE(fmt::format("{} {}", route.method, route.pattern));
    EXPECT_EQ(send(route.method, route.pattern, "").status, 401);
    EXPECT_EQ(send(route.method, route.pattern, "unknown").status, 401);
    for (const Holder& holder : holders) {
      const Reply reply = send(route.method, route.pattern, holder.secret);
      const bool refused = reply.status == 403 && reply.body.contains(refused_by_role);
      EXPECT_EQ(refused, !holder.roles.any_of(route.roles)) << holder.name << ": " << reply.body;
      EXPECT_THAT(reply.status, testing::AllOf(testing::Ne(401), testing::Lt(500))) << holder.name;
    }
  }
}

TEST_F(RouteRoles, OnlyAgentsReachTheMcpEndpoints) {
  for (const std::string_view path : {"/mcp", "/mcp/{}", "/v1/sessions/{}/mcp", "/v1/sessions/{}/mcp/{}"}) {
    for (const std::string_view method : {"POST", "GET", "DELETE"}) {
      EXPECT_EQ(send(method, path, "").status, 401);
      for (const Holder& holder : holders) {
        const int status = send(method, path, holder.secret).status;
        EXPECT_EQ(status != 401 && status != 403, holder.roles.any_of({Role::agent})) << holder.name << ' ' << path;
      }
    }
  }
}

TEST(RouteTable, NoRowGivesARoleMoreThanItsJob) {
  for (const Route& route : routes()) {
    SCOPED_TRACE(fmt::format("{} {}", route.method, route.pattern));
    const bool reads = route.method == "GET";
    const auto admits = [&](Role role) { return route.roles.any_of({role}); };
    const bool answers_asks = route.pattern == "/v1/sessions/{}/events" || is_under(route, {"/v1/gateway/standing"});
    const bool is_personal = is_under(
        route, {"/v1/gateway/me/", "/v1/gateway/servers/{}/login", "/v1/gateway/console_", "/v1/gateway/marks/clear"});
    const bool changes_policy =
        !reads && is_under(route, {"/v1/agents", "/v1/gateway/keys", "/v1/gateway/tools", "/v1/gateway/stops"});

    EXPECT_FALSE(admits(Role::agent));
    EXPECT_TRUE(!admits(Role::auditor) || reads || is_personal);
    EXPECT_TRUE(!(admits(Role::approver) || admits(Role::person)) || reads || answers_asks || is_personal);
    EXPECT_TRUE(!changes_policy || route.roles == Roles{Role::admin});
    EXPECT_FALSE(is_under(route, {"/v1/gateway/events", "/v1/gateway/keys"}) &&
                 route.roles.any_of({Role::host, Role::approver, Role::person}));
    EXPECT_FALSE(is_under(route, {"/v1/gateway/asks", "/v1/gateway/standing"}) && admits(Role::host));
  }
}

}  // namespace
}  // namespace mcpgate::service
