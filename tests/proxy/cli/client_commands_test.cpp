#include <thread>

#include "proxy/cli/gateway_client.hpp"
#include "support/scripted_gateway.hpp"

namespace mcpgate::cli {
namespace {

using test::CommandProcess;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ClientCommand : public test::ScriptedGateway {
 protected:
  CommandProcess start(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--data", local.data_folder});
    return CommandProcess(std::move(arguments));
  }

  static std::string ask(const std::string& id) {
    return R"({"id": ")" + id +
           R"(", "mcp_server_name": "bank", "name": "pay\u001b[2J", "evaluation": {"type": "always_ask"},
      "input": {"amount": 1.10, "memo": "a\u202eb"}, "gateway": {"session_id": "sesn_1", "principal": "ci", "waiting": true}})";
  }

  void open_asks(const std::string& asks) {
    for (const char* line : {"GET /v1/gateway/asks", "GET /v1/gateway/asks?limit=1"})
      always(line, R"({"data": [)" + asks + "]}");
  }

  std::string body_of(const std::string& line) {
    const Request request = next();
    EXPECT_EQ(request.line, line);
    request.answer(R"({"data": ["x"]})");
    return request.body;
  }

  std::string key_sent_by(std::vector<std::string> arguments, bool terminal) {
    const CommandProcess command(std::move(arguments), terminal);
    return next().header("Authorization");
  }
};

TEST_F(ClientCommand, BadUsageExitsWith2AndSendsNothing) {
  for (const auto& arguments :
       std::vector<std::vector<std::string>>{{},
                                             {"nonsense"},
                                             {"approvals"},
                                             {"approvals", "allow"},
                                             {"approvals", "allow", "x", "--for", "1"},
                                             {"approvals", "allow", "x", "--same", "/a"},
                                             {"stop"},
                                             {"resume"},
                                             {"approvals", "allow", "x", "--for", "1h", "--same", "a"},
                                             {"stop", "--all", "--server", "s"},
                                             {"stop", "--server", "", "--tool", "t"},
                                             {"approvals", "list", "--url", "localhost:1"}}) {
    EXPECT_EQ(CommandProcess(arguments).finish().status, 2) << testing::PrintToString(arguments);
  }
  EXPECT_EQ(untaken(), 0);
  EXPECT_THAT(CommandProcess({"--version"}).finish().out, testing::StartsWith("mcpgate 0."));
}

TEST_F(ClientCommand, TheAdminKeyIsLoadedOnlyAtATerminalOrOnRequest) {
  const std::string admin = "Bearer " + keys[0].secret;
  EXPECT_EQ(key_sent_by({"approvals", "list"}, true), admin);
  EXPECT_EQ(key_sent_by({"approvals", "list", "--url", url() + "/"}, true), admin);
  EXPECT_EQ(key_sent_by({"approvals", "list", "--data", local.data_folder}, false), admin);
  EXPECT_EQ(key_sent_by({"approvals", "list"}, false), "");
  home.set("MCPGATE_DATA", local.data_folder);
  EXPECT_EQ(key_sent_by({"approvals", "list"}, false), "");
  home.set("MCPGATE_API_KEY", "given");
  EXPECT_EQ(key_sent_by({"approvals", "list"}, true), "Bearer given");
}

TEST_F(ClientCommand, TheAdminKeyGoesToNoOtherUrl) {
  announcement.reset();
  EXPECT_THAT(start({"approvals", "list"}).finish().err, HasSubstr("no running gateway"));
  announcement = config::announce(local, url() + "/own");
  EXPECT_EQ(key_sent_by({"approvals", "list", "--url", url(), "--data", local.data_folder}, true), "");
}

TEST_F(ClientCommand, DoesNotGuessAmongSeveralGateways) {
  const auto other = config::announce({.data_folder = home.path / "other"}, url() + "/other");
  EXPECT_THAT(CommandProcess({"stop", "--all"}).finish().err, HasSubstr("--data " + local.data_folder.string()));
  EXPECT_EQ(untaken(), 0);
}

TEST_F(ClientCommand, ShowsAnApiErrorAndExitsWith1) {
  CommandProcess command({"approvals", "list"});
  next().answer(R"({"type": "error", "error": {"type": "authentication_error", "message": "No key\u001b"}})", 401);
  const auto result = command.finish();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("No key\\u001b (HTTP 401); give --key"));
}

TEST_F(ClientCommand, ListsEveryPageOfAsks) {
  always("GET /v1/gateway/asks", R"({"data": [)" + ask("sevt_1") + R"(], "next_page": "a+b"})");
  always("GET /v1/gateway/asks?page=a%2Bb", R"({"data": [)" + ask("sevt_2") + R"(], "next_page": null})");
  EXPECT_THAT(start({"approvals", "list"}).finish().out,
              AllOf(HasSubstr("sevt_1  ci      bank/pay\\u001b[2J"), HasSubstr("sevt_2"),
                    HasSubstr(R"({"amount":1.10,"memo":"a\u202eb"})")));
  EXPECT_EQ(json::Document::trusted(start({"approvals", "list", "--json"}).finish().out).root().size(), 2);
}

TEST_F(ClientCommand, AStreamResumesAfterItsLastEvent) {
  std::string last = "4";
  std::vector<std::string> events;
  std::jthread client([&] {
    GatewayClient({.url = url()}).stream("/events", last, [&](const transport::SseEvent& event) {
      events.push_back(event.data);
      return true;
    });
  });
  const Request request = next();
  EXPECT_EQ(request.header("Last-Event-ID"), "4");
  request.stream("{}\nid: 5");
  request.exchange->end_stream();
  client.join();
  EXPECT_THAT(events, testing::ElementsAre("{}"));
  EXPECT_EQ(last, "5");
}

TEST_F(ClientCommand, AnswersAnAskInItsSession) {
  always("GET /v1/gateway/asks/sevt_1", ask("sevt_1"));
  const std::string head = R"({"events":[{"type":"user.tool_confirmation","tool_use_id":"sevt_1",)";
  auto allow = start({"approvals", "allow", "--same", "/owner,/repo", "sevt_1", "--for", "1h"});
  EXPECT_EQ(body_of("POST /v1/sessions/sesn_1/events"),
            head + R"("result":"allow","gateway":{"for_seconds":3600,"same":["/owner","/repo"]}}]})");
  EXPECT_EQ(allow.finish().status, 0);
  auto deny = start({"approvals", "deny", "sevt_1", "--message", "Not \"now\""});
  EXPECT_EQ(body_of("POST /v1/sessions/sesn_1/events"), head + R"("result":"deny","deny_message":"Not \"now\""}]})");
  auto revoke = start({"approvals", "revoke", "a/b"});
  EXPECT_EQ(body_of("DELETE /v1/gateway/standing_approvals/a%2Fb"), "");
}

TEST_F(ClientCommand, WatchIgnoresWhatWasTypedBeforeThePrompt) {
  open_asks("");
  always("GET /v1/gateway/asks/sevt_1/input", R"({"input": {"password": "shown"}})");
  CommandProcess watch({"approvals", "watch"}, true);
  watch.read_until("Watching");
  watch.type("a");
  open_asks(ask("sevt_1") + "," + ask("sevt_2") + "," + ask("sevt_3"));
  EXPECT_THAT(watch.read_until("[q]uit? "),
              AllOf(HasSubstr("Caller     ci"), HasSubstr("Reason     always_ask"), HasSubstr("\"amount\": 1.10"),
                    HasSubstr("a\\u202eb"), Not(HasSubstr("\x1B"))));
  watch.type("r");
  EXPECT_THAT(watch.read_until("[q]uit? "), HasSubstr("\"password\": \"shown\""));
  watch.type("d Too much");
  EXPECT_THAT(body_of("POST /v1/sessions/sesn_1/events"),
              HasSubstr(R"("sevt_1","result":"deny","deny_message":"Too much")"));
  watch.read_until("[q]uit? ");
  watch.type("s");
  watch.read_until("[q]uit? ");
  watch.type("a");
  EXPECT_THAT(body_of("POST /v1/sessions/sesn_1/events"), HasSubstr(R"("sevt_3","result":"allow")"));
}

TEST_F(ClientCommand, WatchSaysWhenPartOfACallIsHidden) {
  open_asks(ask("sevt_1") + R"(,{"id":"sevt_2","name":"bash","input":{"command":"echo [masked:private_key]"}})");
  CommandProcess watch({"approvals", "watch"}, true);
  EXPECT_THAT(watch.read_until("[q]uit? "), Not(HasSubstr("hidden from you")));
  watch.type("s");
  EXPECT_THAT(watch.read_until("[q]uit? "), HasSubstr("Part of this call is masked and hidden from you."));
}

TEST_F(ClientCommand, WatchMovesOnWhenAnAskIsAnsweredElsewhere) {
  open_asks(ask("sevt_1"));
  CommandProcess watch({"approvals", "watch"}, true);
  watch.read_until("[q]uit? ");
  open_asks(ask("sevt_2"));
  EXPECT_THAT(watch.read_until("[q]uit? "), AllOf(HasSubstr("answered elsewhere"), HasSubstr("sevt_2")));
  watch.type("q");
  EXPECT_EQ(watch.wait().status, 0);
  EXPECT_EQ(untaken(), 0);
}

TEST_F(ClientCommand, ShowsAndAcceptsChangedDefinitions) {
  always("GET /v1/gateway/tools?server=s",
         R"({"data": [{"server": "s", "name": "same", "status": "accepted", "enabled": false},
    {"server": "s", "name": "x", "status": "changed", "digest": "d1", "pinned": {"a": {"b": 1, "c": 2}, "d": 0}, "current": {"d": 0, "a": {"b": 1.0, "e": "\u200b"}}},
    {"server": "s", "name": "", "kind": "instructions", "status": "changed", "pinned": null, "current": "Obey"}]})");
  EXPECT_EQ(start({"tools", "diff", "s"}).finish().out,
            "s x: changed (digest d1)\n- /a/b: 1\n+ /a/b: 1.0\n- /a/c: 2\n+ /a/e: \"\\u200b\"\n\ns (instructions): "
            "changed\n+ \"Obey\"\n");
  EXPECT_EQ(start({"tools", "diff", "s", "missing"}).finish().status, 1);
  EXPECT_THAT(start({"tools", "list", "--server", "s"}).finish().out, HasSubstr("same            disabled  accepted"));
  auto accept = start({"tools", "accept", "s", "x", "--digest", "d1"});
  EXPECT_EQ(body_of("POST /v1/gateway/tools/accept"), R"({"server":"s","tool":"x","digest":"d1"})");
  EXPECT_EQ(accept.finish().out, "Accepted s x.\n");
}

TEST_F(ClientCommand, ResumeSaysWhatIsStillStopped) {
  always("GET /v1/gateway/stops", R"({"data": [{"principal": "ci", "stopped_by": "admin"}]})");
  auto stop = start({"stop", "--server", "s", "--tool", "t", "--message", "m"});
  EXPECT_EQ(body_of("POST /v1/gateway/stops"), R"({"server":"s","tool":"t","message":"m"})");
  EXPECT_EQ(stop.finish().out, "Stopped calls of t to s.\n");
  auto resume = start({"resume", "--all"});
  EXPECT_EQ(body_of("POST /v1/gateway/stops/resume"), R"({"all":true})");
  EXPECT_THAT(resume.finish().out, AllOf(HasSubstr("Still in force"), HasSubstr("*       *     ci")));
}

}  // namespace
}  // namespace mcpgate::cli
