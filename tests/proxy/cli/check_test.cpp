#include "mcp/json/writer.hpp"
#include "support/command_process.hpp"
#include "support/config_fixture.hpp"

namespace mcpgate::cli {
namespace {

class CheckCommand : public test::ConfigFixture {
 protected:
  // A stdio server that lists these tools.
  std::string server_listing(const std::string& name, const std::string& tools) {
    const std::string script = home.write(name + ".cjs", "const tools = " + tools + R"(;
      require("readline").createInterface({input: process.stdin}).on("line", (line) => {
        const {id, method} = JSON.parse(line);
        const result = {"tools/list": {tools}, initialize: {protocolVersion: "2025-06-18", capabilities: {tools: {}}}}[method];
        const answer = result ? {result} : {error: {code: -32601, message: "unknown"}};
        if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}));
      });)");
    return R"({"type":"stdio","name":")" + name + R"(","command":"node","args":[)" + json::quote(script) + "]}";
  }

  test::CommandProcess::Result check(const std::string& config, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"check", "--config", home.write("gateway.json", config)});
    return test::CommandProcess(flags).finish();
  }
};

TEST_F(CheckCommand, ListsEachToolWithItsPolicyAndRulesAndWritesNothing) {
  const auto result =
      check(R"({"name":"Ops","mcp_servers":[)" +
                server_listing("db", R"([{name:"query",inputSchema:{properties:{}}},{name:"drop"}])") + R"(],
      "tools":[{"type":"mcp_toolset","mcp_server_name":"db","default_config":{"permission_policy":{"type":"auto"}},
                "configs":[{"name":"drop","enabled":false}]}],
      "gateway":{"rules":[{"id":"careful","effect":"ask","tools":["q*"]}]}})",
            {"--strict"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, testing::ContainsRegex("Ops +db +query +auto +careful\nOps +db +drop +disabled"));
  EXPECT_FALSE(std::filesystem::exists(home.path / ".local"));
}

TEST_F(CheckCommand, ShowsGuessedAndDeclaredEffects) {
  const auto result =
      check(R"({"name":"Ops","mcp_servers":[)" + server_listing("shop", R"([{name:"list_item"},{name:"get_item"}])") +
            R"(],"gateway":{"auto":{"tools":[{"servers":["shop"],"tools":["list_*"],"effects":["write"]}]}}})");
  EXPECT_THAT(result.out, testing::ContainsRegex("shop +list_item +write +auto.tools\nshop +get_item +read +guessed"));
}

TEST_F(CheckCommand, RefusesAPackWithAWrongExample) {
  const std::string config = R"({"name":"Ops","gateway":{"auto":{"packs":["acme.json"]}}})";
  const std::string program = R"("programs":[{"names":["acmectl"],"does":"shell_read"}],)";
  static_cast<void>(home.write("acme.json", "\xEF\xBB\xBF{" + program + R"("examples":{"allow":["acmectl"]}})"));
  EXPECT_EQ(check(config, {"--offline"}).status, 0);
  static_cast<void>(home.write("acme.json", "{" + program + R"("examples":{"ask":["acmectl"]}})"));
  const auto result = check(config, {"--offline"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, testing::HasSubstr(R"(acme.json: the example "acmectl" gives allow (shell_read), not ask)"));
}

TEST_F(CheckCommand, WarnsOfWithheldToolsAndOfNamesThatClashOrAreTooLong) {
  const std::string config =
      R"({"name":"Ops","mcp_servers":[)" +
      server_listing("a", R"([{name:"b__c"},{name:"bad",inputSchema:7},{name:"x".repeat(120)}])") + ',' +
      server_listing("a__b", R"([{name:"c"}])") + "]}";
  const auto result = check(config, {"--json"});
  EXPECT_EQ(result.status, 0) << result.err;
  const auto report = json::Document::trusted(result.out);
  std::vector<std::string_view> codes;
  for (const json::Value warning : report["warnings"].elements()) codes.push_back(warning["code"].string());
  EXPECT_THAT(codes, testing::UnorderedElementsAre("withheld_tool", "ambiguous_name", "long_name"));
  EXPECT_EQ(report["tools"].size(), 3);
}

TEST_F(CheckCommand, OfflineWarningsFailOnlyWhenStrict) {
  const std::string config =
      R"({"name":"Ops","mcp_servers":[{"type":"stdio","name":"files","command":"/nowhere/npx","args":["-y","files"]}],
      "gateway":{"rules":[{"id":"r","effect":"deny","servers":["fils"]}]}})";
  const auto result = check(config, {"--offline"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, testing::AllOf(testing::HasSubstr(R"(did you mean "files"?)"),
                                         testing::HasSubstr("[unversioned_package]")));
  EXPECT_EQ(check(config, {"--offline", "--strict"}).status, 1);
}

TEST_F(CheckCommand, KnowsTheToolsThatHostsRun) {
  const auto result = check(
      R"({"name":"Ops","tools":[{"type":"agent_toolset_20260401","default_config":{"permission_policy":{"type":"auto"}}}],
      "gateway":{"rules":[{"id":"r","effect":"allow","tools":["bash","bsah"],"when":[{"arg":"/command","equals":"make"}]}]}})");
  EXPECT_THAT(result.out,
              testing::AllOf(testing::HasSubstr(R"(did you mean "bash"?)"), testing::HasSubstr("warnings: 1.")));
}

TEST_F(CheckCommand, AnUnreachableServerIsOneAndABadConfigTwo) {
  const auto unreachable = check(with_server(R"("type":"stdio","command":"/nowhere/server")"));
  EXPECT_EQ(unreachable.status, 1);
  EXPECT_THAT(unreachable.err, testing::HasSubstr(R"(cannot list server "s")"));
  const auto bad = check(with_gateway("\n\"rules\":[{\"id\":\"r\",\"effect\":\"dney\"}]"));
  EXPECT_EQ(bad.status, 2);
  EXPECT_THAT(bad.err, testing::ContainsRegex("gateway.json:2:[0-9]+: /gateway/rules/0/effect: .*\"deny\""));
}

}  // namespace
}  // namespace mcpgate::cli
