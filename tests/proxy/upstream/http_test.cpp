#include <fmt/format.h>

#include "mock_http.hpp"

namespace mcpgate::upstream {
namespace {

using Http = HttpUpstreamTest;
using testing::AllOf;

constexpr std::string_view usual_result = R"({"tools":["a"]})";

TEST_F(Http, ALegacySessionCarriesItsHeadersAndIsDeleted) {
  Caller caller = connect(remote());
  EXPECT_EQ(caller.call("t"), usual_result);
  EXPECT_THAT(seen.with("tools/call"),
              ElementsAre(AllOf(HasSubstr("Mcp-Session-Id: s1"), HasSubstr("MCP-Protocol-Version: 2025-06-18"),
                                HasSubstr("Authorization: Bearer SECRET"), Not(HasSubstr("Mcp-Method")))));
  caller.link.reset();
  EXPECT_TRUE(sees("DELETE"));
}

TEST_F(Http, EveryLegalSpellingOfAStreamGivesTheSameResult) {
  const Caller caller = connect(remote());
  for (const std::string end : {"\n", "\r", "\r\n"}) {
    on("t", [&end](const Visit& visit) {
      visit.stream(fmt::format(": hello{0}data: ping{0}{0}id: 1{0}data:{0}{0}", end));
      const std::string text = fmt::format(R"(data:{{"jsonrpc":"2.0",{0}data: "result":{{"n":1.10}},"id":{1}}}{0}{0})",
                                           end, visit.body["id"].raw());
      for (const char byte : text) visit.exchange->write({byte});
    });
    EXPECT_EQ(caller.call("t"), R"({"n":1.10})");
  }
}

TEST_F(Http, ACallThatIsCutOffIsNeverResent) {
  const Caller caller = connect(remote());
  on("abort", [](const Visit& visit) { visit.exchange->abort(); });
  on("end", [](const Visit& visit) { visit.stream(": nothing\n\n"); });
  on("proxy", [](const Visit& visit) { visit.exchange->respond(502, "text/html", "Bad Gateway"); });
  on("accept", [](const Visit& visit) { visit.exchange->respond(202, "text/plain", ""); });
  // The second abort meets a new connection, and the first a pooled one.
  for (const char* tool : {"abort", "abort", "end", "proxy", "accept"})
    EXPECT_TRUE(caller.failure(tool).may_have_run) << tool;
  EXPECT_EQ(seen.with("tools/call").size(), 5U);
  EXPECT_EQ(caller.call("t"), usual_result);
}

TEST_F(Http, AForgottenSessionIsOpenedAgainAndEachCallRunsOnce) {
  const Caller caller = connect(remote());
  std::atomic<int> runs = 0;
  on("t", [&runs](const Visit& visit) { visit.answer(std::to_string(++runs)); });
  ASSERT_TRUE(caller.open());
  ++session;
  std::array<std::future<Caller::Answer>, 8> answers;
  for (auto& answer : answers) answer = caller.start_call("t");
  for (auto& answer : answers) EXPECT_TRUE(answer.get());
  EXPECT_EQ(runs, 8);
  EXPECT_EQ(seen.with(R"("initialize")").size(), 2U);
  EXPECT_EQ(seen.with("server/discover\"").size(), 1U);
}

TEST_F(Http, ASessionLostWithA400IsOpenedAgainButItsCallIsNotResent) {
  lost_session_status = 400;
  const Caller caller = connect(remote());
  ASSERT_TRUE(caller.open());
  ++session;
  EXPECT_THAT(caller.call("t"), HasSubstr("HTTP 400"));
  EXPECT_EQ(seen.with("tools/call").size(), 1U);
  EXPECT_EQ(caller.call("t"), usual_result);
  ++session;
  EXPECT_EQ(caller.tools(), "a");
}

TEST_F(Http, ABrokenStreamIsResumedAfterTheServersDelay) {
  const Caller caller = connect(remote());
  ASSERT_TRUE(caller.open());
  ASSERT_TRUE(sees("GET"));
  std::string reply;
  on("t", [&reply](const Visit& visit) {
    reply = visit.reply("{}");
    visit.stream("id: e7\nretry: 400\ndata:\n\n");
  });
  on("GET", [&reply](const Visit& visit) { visit.stream(event(reply)); });
  const auto start = transport::Clock::now();
  EXPECT_EQ(caller.call("t"), "{}");
  EXPECT_GE(transport::Clock::now() - start, 400ms);
  EXPECT_EQ(seen.with("Last-Event-ID: e7").size(), 1U);
  EXPECT_EQ(seen.with("tools/call").size(), 1U);
}

TEST_F(Http, TheListeningStreamIsReopenedWhereItBroke) {
  on("GET", [this](const Visit& visit) {
    if (visit.exchange->head().headers["Last-Event-ID"] != "g1") return visit.stream("id: g1\nretry: 10\ndata:\n\n");
    held.emplace_back(visit).stream(event(mcp::notification_text("notifications/tools/list_changed", "")));
  });
  const Caller caller = connect(remote());
  ASSERT_TRUE(caller.open());
  EXPECT_TRUE(eventually([&] { return caller.listener->heard.with("list_changed").size() == 1; }));
}

TEST_F(Http, AQuestionGoesToThePeerOfTheStreamThatCarriedIt) {
  const Caller asked = connect(remote(), 0, eliciting());
  const Caller newer{.loop = asked.loop, .link = asked.link};
  on("t", [this](const Visit& visit) { held.emplace_back(visit).stream(": wait\n\n"); });
  on("other", [this](const Visit& visit) {
    held.back().exchange->write(event(mcp::request_text("7", "elicitation/create", "{}")));
    held.insert(held.begin(), visit);
  });
  std::ignore = asked.start_call("t");
  ASSERT_TRUE(holds_a_request());
  std::ignore = newer.start_call("other");
  EXPECT_TRUE(sees(R"({"jsonrpc":"2.0","id":7,"result":{"n":1.10}})"));
  EXPECT_EQ(asked.peer->heard.with("asked").size(), 1U);
  EXPECT_THAT(newer.peer->heard.with(""), IsEmpty());
}

TEST_F(Http, AnOversizedOrMalformedReplyFailsOnlyItsCall) {
  limits.message_bytes = 100000;
  const Caller caller = connect(remote());
  const auto sized = [](const Visit& visit) {
    const auto size = static_cast<std::size_t>(visit.body["params"]["arguments"].integer().value_or(0));
    return visit.reply(json::quote(std::string(size - visit.reply("\"\"").size(), 'x')));
  };
  on("json", [&](const Visit& visit) { visit.exchange->respond(200, "application/json", sized(visit)); });
  on("sse", [&](const Visit& visit) { visit.stream(event(sized(visit))); });
  on("bad", [](const Visit& visit) { visit.exchange->respond(200, "text/html", "<html>"); });
  for (const char* tool : {"json", "sse"}) {
    EXPECT_EQ(caller.failure(tool, "100001").cause, Cause::too_large) << tool;
    EXPECT_TRUE(caller.start_call(tool, "100000").get()) << tool;
  }
  EXPECT_THAT(caller.call("bad"), HasSubstr("HTTP 200 without an MCP reply"));
  on("nan", [this](const Visit& visit) { held.emplace_back(visit).stream(event(visit.reply("NaN"))); });
  EXPECT_THAT(caller.call("nan"), HasSubstr("not JSON"));
}

TEST_F(Http, RefusalsAndRedirectsAreNamedWithoutCredentials) {
  const auto server = remote();
  const Caller caller = connect(server);
  forced_status = 401;
  EXPECT_EQ(caller.failure("t").cause, Cause::authentication);
  EXPECT_EQ(seen.with("").size(), 2U);
  EXPECT_EQ(server->health().last_error, R"(server "mock" refused the gateway's credentials (HTTP 401): no ***)");
  forced_status = 0;
  EXPECT_EQ(caller.call("t"), usual_result);

  forced_status = 307;
  EXPECT_THAT(caller.call("t"), HasSubstr("redirect (HTTP 307), which is not followed"));
  forced_status = 503;
  EXPECT_THAT(caller.call("t"), HasSubstr("HTTP 503 without an MCP reply: no ***"));
  EXPECT_EQ(server->health().state, Health::State::failed);
  forced_status = 0;
  EXPECT_EQ(caller.call("t"), usual_result);
  EXPECT_EQ(server->health().state, Health::State::ready);
}

TEST_F(Http, ACallToAServerThatHasStoppedProvablyDidNotRun) {
  const auto server = remote();
  const Caller caller = connect(server);
  ASSERT_TRUE(caller.open());
  http.drain();
  ASSERT_TRUE(eventually([this] { return http.open_connections() == 0; }));
  EXPECT_FALSE(connect(server).open());
  EXPECT_EQ(server->health().state, Health::State::failed);
  const Failure failure = caller.failure("t");
  EXPECT_THAT(failure.message, AllOf(HasSubstr("cannot be reached"), Not(HasSubstr("key="))));
  EXPECT_FALSE(failure.may_have_run);
}

TEST_F(Http, AFaultInTheDefinitionShowsAsAFailedServer) {
  const auto server = add({.url = "https://127.0.0.1:" + std::to_string(http.port()), .ca_file = log_file + ".absent"});
  EXPECT_THAT(connect(server).call("t"), HasSubstr("CA file"));
  EXPECT_EQ(server->health().state, Health::State::failed);
  const auto nameless = add({.url = "no url"});
  EXPECT_EQ(nameless->health().state, Health::State::failed);
  EXPECT_THAT(connect(nameless).call("t"), HasSubstr("cannot be used"));
}

TEST_F(Http, ModernHeadersMirrorTheBodyAfterARename) {
  kind = Kind::modern;
  const auto schema = json::Document::trusted(
      R"({"properties":{"r":{"type":"string","x-mcp-header":"R"},"z":{"type":"string","x-mcp-header":"Z"}}})");
  connect(remote()).call("mock__t", R"({"r":"a\r\nb"})",
                         {.replace_key = "name",
                          .replace_json = R"("t")",
                          .input_schema = schema.root(),
                          .extra_headers = {{"Mcp-Param-Other", "1"}, {"mcp-param-z", "2"}, {"Cookie", "3"}}});
  EXPECT_THAT(seen.with("tools/call"),
              ElementsAre(AllOf(HasSubstr("Mcp-Method: tools/call\nMcp-Name: t\nMcp-Param-R: =?base64?YQ0KYg==?=\n"),
                                HasSubstr("Mcp-Param-Other: 1"), HasSubstr("MCP-Protocol-Version: 2026-07-28"),
                                Not(HasSubstr("param-z")), Not(HasSubstr("Cookie")))));
}

TEST_F(Http, CancellingClosesTheStreamAndTellsOnlyALegacyServer) {
  std::atomic<int> waiting = 0;
  std::atomic<int> closed = 0;
  on("t", [&](const Visit& visit) {
    held.emplace_back(visit).exchange->on_peer_gone([&closed] { ++closed; });
    ++waiting;
  });
  for (const int turn : {1, 2}) {
    kind = turn == 1 ? Kind::modern : Kind::legacy;
    const Caller caller = connect(remote());
    transport::Cancellation cancellation;
    auto answer = caller.start_call("t", "{}", {.cancellation = &cancellation});
    ASSERT_TRUE(eventually([&] { return waiting == turn; }));
    caller.cancel(cancellation);
    EXPECT_TRUE(answer.get().error().may_have_run);
    EXPECT_TRUE(eventually([&] { return closed == turn; }));
    EXPECT_TRUE(sees("notifications/cancelled", turn == 1 ? 0 : 1));
  }
}

TEST_F(Http, AModernListeningStreamIsReopened) {
  kind = Kind::modern;
  const Caller caller = connect(remote());
  ASSERT_TRUE(caller.open());
  const std::uint64_t epoch = caller.link->tools_epoch();
  release();
  ASSERT_TRUE(holds_a_request());
  EXPECT_GT(caller.link->tools_epoch(), epoch);
  push(mcp::notification_text("notifications/tools/list_changed",
                              R"({"_meta":{"io.modelcontextprotocol/subscriptionId":3}})"));
  EXPECT_TRUE(eventually([&] {
    return caller.listener->heard.with("") == std::vector<std::string>{"notifications/tools/list_changed "};
  }));
}

TEST_F(Http, AServerThatChangesItsEraIsDetectedAgain) {
  const auto server = remote();
  const Caller caller = connect(server);
  for (const Kind era : {Kind::legacy, Kind::modern, Kind::legacy}) {
    kind = era;
    EXPECT_EQ(caller.tools(), "a");
    EXPECT_EQ(mcp::is_modern(server->health().revision.value()), era == Kind::modern);
  }
  kind = Kind::modern;
  EXPECT_TRUE(mcp::is_modern(connect(server).open().value()->revision));
}

TEST_F(Http, TheOldTransportIsFoundAndReopenedWhenItsStreamEnds) {
  kind = Kind::old_sse;
  const Caller caller = connect(remote());
  EXPECT_EQ(caller.call("t"), usual_result);
  EXPECT_TRUE(caller.failure("drop").may_have_run);
  EXPECT_EQ(caller.call("t"), usual_result);
  EXPECT_EQ(seen.with("server/discover\"").size(), 1U);
  EXPECT_EQ(seen.with("drop").size(), 1U);
}

TEST_F(Http, AnEndpointOnAnotherOriginIsRefused) {
  kind = Kind::old_sse;
  endpoint = "http://localhost:" + std::to_string(http.port()) + "/messages";
  EXPECT_THAT(connect(remote()).call("t"), HasSubstr("another origin"));
  EXPECT_THAT(seen.with("localhost"), IsEmpty());
}

}  // namespace
}  // namespace mcpgate::upstream
