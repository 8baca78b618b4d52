#include "mcp/json/writer.hpp"
#include "proxy/cli/replay_text.hpp"
#include "proxy/history/replay_engine.hpp"
#include "support/command_process.hpp"
#include "support/config_fixture.hpp"
#include "support/scripted_gateway.hpp"
#include "support/store_fixture.hpp"

namespace mcpgate::cli {
namespace {

class ReplayOfCalls : public test::ConfigFixture {
 protected:
  static constexpr std::string_view run_tool =
      R"({"name":"run_command","inputSchema":{"properties":{"command":{"type":"string"},"note":{"type":"string"}}}})";

  static std::string draft_text(const std::string& policy, const std::string& gateway) {
    return R"({"name":"Ops","mcp_servers":[{"type":"stdio","name":"sh","command":"unused"}],
        "tools":[{"type":"mcp_toolset","mcp_server_name":"sh","default_config":{"permission_policy":{"type":")" +
           policy + R"("}}}], "gateway":{)" + gateway + "}}";
  }

  void start(const std::string& policy, const std::string& gateway = "") {
    draft = loaded(draft_text(policy, gateway));
    replay.emplace(draft, [this](const std::string&, std::int64_t) { return began_earlier; });
    replay->add_tool("sh", json::Document::trusted(std::string(run_tool)).root());
  }

  // `details` and `members` replace those of an allowed call.
  void call(const std::string& input, const std::string& members = "", const std::string& details = "") {
    const auto with = [](const std::string& usual, const std::string& changes) {
      const auto changed = json::Document::trusted('{' + changes + '}');
      std::vector<json::Edit> edits;
      for (const auto [key, value] : changed.root().members()) edits.push_back({key, value.raw()});
      return json::splice(json::Document::trusted(usual).root(), edits);
    };
    add(with(
        R"({"type":"agent.mcp_tool_use","id":"sevt_1","mcp_server_name":"sh","name":"run_command","input":)" + input +
            R"(,"evaluated_permission":"allow","evaluation":{"type":"always_allow"},"processed_at":"2027-01-01T00:00:00.000Z","gateway":)" +
            with(R"({"seq":2,"session_id":"s","principal":"ci","agent":"Ops"})", details) + '}',
        members));
  }

  void add(const std::string& event) { replay->add_event(json::Document::trusted(event).root()); }

  // Each group as "cause from>to calls".
  std::string groups(std::string_view kind) {
    const auto report = json::Document::trusted(replay->report().json());
    std::string text;
    for (const json::Value group : report[kind].elements()) {
      text += std::string(group["cause"].string()) + ' ' + std::string(group["from"].string()) + '>' +
              std::string(group["to"].string()) + ' ' + std::string(group["calls"].raw()) + ';';
    }
    return text;
  }

  const std::string denied = R"("evaluated_permission":"deny","evaluation":null)";
  const std::string no_rm = R"("rules":[{"id":"no-rm","effect":"deny","when":[{"arg":"/command","glob":"rm *"}]}])";
  bool began_earlier = false;
  config::Config draft;
  std::optional<history::Replay> replay;
};

TEST_F(ReplayOfCalls, GroupsChangesByRuleAndGivesTheChangeInAsks) {
  start("always_allow", R"("rules":[{"id":"ask-rm","effect":"ask","effects":["delete"],"groups":["eng"]},
                                    {"id":"watch","effect":"deny","mode":"observe","when":[{"arg":"/command","equals":"ls"}]}])");
  call(R"({"command":"rm /srv/a"})", "", R"("groups":["eng"])");
  call(R"({"command":"rm /srv/b"})", "", R"("groups":["eng"])");
  call(R"({"command":"rm /srv/c"})");
  call(R"({"command":"ls"})", denied, R"("reason":{"code":"rule","rule":"removed"})");
  call(R"({"command":"pwd"})", denied, R"("reason":{"code":"stopped"})");
  EXPECT_EQ(groups("changes"), "ask-rm allow>ask 2;removed deny>allow 1;");
  EXPECT_EQ(groups("observed"), "watch deny>deny 1;");
  EXPECT_THAT(replay_text(replay->report()), testing::HasSubstr("0.0 recorded, 40.0 under the draft (+40.0)"));
}

TEST_F(ReplayOfCalls, CannotTellOnlyWhereTheMaskedValueMatters) {
  start("always_allow", no_rm);
  call(R"({"command":"rm a","note":"[masked:password]"})");
  call(R"({"command":"ls","note":"[masked:password]"})");
  call(R"({"command":"[masked:configured] a"})");
  EXPECT_EQ(groups("changes"), "no-rm allow>deny 1;");
  EXPECT_EQ(groups("cannot_tell"), "masked allow> 1;");
}

TEST_F(ReplayOfCalls, CannotTellOfACutInputOrAnUnpinnedToolUnlessNoArgumentMatters) {
  start("always_allow", R"("rules":[{"id":"no-guests","effect":"deny","principals":["guest"]}])");
  call("{}", denied, R"("input_truncated":true)");
  call("{}", denied, R"("input_truncated":true,"principal":"guest")");
  call("{}", R"("name":"gone")");
  EXPECT_EQ(groups("cannot_tell"), "tool_definition allow> 1;truncated deny> 1;");
}

TEST_F(ReplayOfCalls, AnAgentThatIsInNoFileKeepsItsPolicyUnderTheDraftsRules) {
  start("always_ask", no_rm);
  call(R"({"command":"ls"})", "", R"("agent":"Made by API")");
  call(R"({"command":"rm a"})", "", R"("agent":"Made by API")");
  call(R"({"command":"ls"})", denied, R"("agent":"Made by API","reason":{"code":"rule","rule":"removed"})");
  EXPECT_EQ(groups("changes"), "no-rm allow>deny 1;");
  EXPECT_EQ(groups("cannot_tell"), "agent deny> 1;");
}

TEST_F(ReplayOfCalls, RateLimitsRunOnTheRecordedTimes) {
  start("always_allow", R"("rate_limits":[{"id":"slow","calls":1,"seconds":60}])");
  call("{}");
  call("{}", R"("processed_at":"2027-01-01T00:00:59.000Z")");
  call("{}", R"("processed_at":"2027-01-01T00:01:00.000Z")");
  EXPECT_EQ(groups("changes"), "slow allow>deny 1;");
}

TEST_F(ReplayOfCalls, AutoReadsTheUsersWordsAndSaysWhenTheyAreMissing) {
  const std::string removal = R"({"command":"rm /srv/site/old-report.txt"})";
  start("auto");
  add(R"({"type":"user.message","content":[{"type":"text","text":"Please delete /srv/site/old-report.txt"}],"gateway":{"session_id":"s"}})");
  call(removal);
  call(removal, "", R"("session_id":"silent")");
  began_earlier = true;
  call(removal, "", R"("session_id":"older")");
  call(R"({"command":"pwd"})", "", R"("session_id":"older")");
  EXPECT_EQ(groups("changes"), "auto allow>ask 1;");
  EXPECT_EQ(groups("cannot_tell"), "session_text allow> 1;");
}

TEST_F(ReplayOfCalls, TheBlocksOfOneMessageAreOneMessageAsInALiveSession) {
  start("auto");
  add(R"({"type":"user.message","gateway":{"session_id":"s"},"content":[
      {"type":"text","text":"Please delete /srv/site/old-report.txt."},{"type":"text","text":"Show me the folder."}]})");
  call(R"({"command":"rm /srv/site/old-report.txt"})");
  EXPECT_EQ(groups("changes"), "");
  EXPECT_EQ(groups("cannot_tell"), "");
}

constexpr std::string_view asking_draft =
    R"({"name":"Ops","mcp_servers":[{"type":"stdio","name":"sh","command":"unused"}]})";
constexpr std::string_view allowed_call =
    R"("mcp_server_name":"sh","name":"run","input":{},"evaluated_permission":"allow")";

using ReplayOfAStore = test::StoreFixture;

TEST_F(ReplayOfAStore, ReadsEveryPageSinceTheGivenTime) {
  commit({.changes = {{.table = "pins", .key = "sh\n", .value = "Instructions."},
                      {.table = "pins", .key = "sh\nrun", .value = R"({"name":"run"})"}}});
  fill(2100, [](store::Seq) {
    return store::NewEvent{
        .type = "agent.mcp_tool_use", .fields = '{' + std::string(allowed_call) + '}', .details = R"({"agent":"Ops"})"};
  });
  test::ScratchHome home;
  const auto replayed = [&](const std::string& since) {
    return test::CommandProcess(
               {"replay", "--config", home.write("draft.json", asking_draft), "--data", folder_, "--since", since})
        .finish();
  };
  EXPECT_THAT(replayed("7d").out, testing::ContainsRegex("always_ask +sh +run +allow +ask +2100 +sevt_"));
  EXPECT_THAT(replayed("2999-01-01T00:00:00Z").out, testing::HasSubstr("Calls replayed: 0."));
  EXPECT_EQ(replayed("lately").status, 2);
}

using ReplayOfAGateway = test::ScriptedGateway;

TEST_F(ReplayOfAGateway, ReadsThePinsAndTheLogThroughTheApi) {
  test::CommandProcess replay({"replay", "--config", home.write("draft.json", asking_draft), "--json"}, true);
  next("GET /v1/gateway/tools")
      .answer(R"({"data":[{"server":"sh","pinned":{"name":"run"}},{"server":"sh","pinned":"Instructions."}]})");
  next("GET /v1/gateway/events?order=asc")
      .answer(R"({"data":[{"type":"agent.mcp_tool_use","gateway":{"agent":"Ops"},)" + std::string(allowed_call) +
              "}]}");
  EXPECT_THAT(replay.finish().out, testing::HasSubstr(R"("change":100.00)"));
}

}  // namespace
}  // namespace mcpgate::cli
