#include "fixture.hpp"
#include "proxy/upstream/skim.hpp"

namespace mcpgate::upstream {
namespace {

using Stdio = UpstreamTest;

constexpr mcp::Revision modern = mcp::Revision::v2026_07_28;

TEST_F(Stdio, ParamsAndResultsCrossByteForByteOnOneLine) {
  const Caller caller = connect(stdio());
  EXPECT_EQ(caller.request("tools/call",
                           "{ \"name\":\"echo\",\n\"arguments\":{\"n\":[18446744073709551616,1.10]},\"x\":false}"),
            R"({"got":{"jsonrpc":"2.0","id":4,"method":"tools/call","params":)"
            R"({ "name":"echo", "arguments":{"n":[18446744073709551616,1.10]},"x":false}}})");
  EXPECT_EQ(caller.link->greeting()->server_info.raw(), R"({"name":"mock"})");
}

TEST_F(Stdio, ALegacyServerGetsNothingOfTheModernEra) {
  const Caller caller = connect(stdio(), 0, {.revision = mcp::Revision::v2026_07_28});
  EXPECT_THAT(caller.request("tools/call",
                             R"({"name":"x__echo","requestState":"s","inputResponses":{},"_meta":{"own":1,)"
                             R"("io.modelcontextprotocol/protocolVersion":"2026-07-28"}})",
                             {.replace_key = "name", .replace_json = R"("echo")"}),
              HasSubstr(R"("params":{"name":"echo","_meta":{"own":1}}})"));
  EXPECT_EQ(caller.link->greeting()->revision, mcp::latest_legacy);
}

TEST_F(Stdio, AModernServerGetsItsMetaAndNoPingOrSetLevel) {
  const Caller caller = connect(stdio({"modern"}), 0, eliciting());
  EXPECT_EQ(caller.request("ping", "{}"), "{}");
  EXPECT_EQ(caller.request("logging/setLevel", R"({"level":"error"})"), "{}");
  EXPECT_THAT(caller.call("echo"), testing::AllOf(HasSubstr(R"(/protocolVersion":"2026-07-28")"),
                                                  HasSubstr(R"(/clientCapabilities":{"elicitation":{}})"),
                                                  HasSubstr(R"(/logLevel":"error")")));
  EXPECT_THAT(received("ping"), IsEmpty());
  EXPECT_THAT(received("setLevel"), IsEmpty());
}

TEST_F(Stdio, AServerThatDiesOfTheProbeIsProbedOnce) {
  const auto server = stdio({"dies-of-probe"});
  EXPECT_EQ(connect(server).tools(), "abcde");
  EXPECT_EQ(connect(server, 1).tools(), "abcde");
  EXPECT_EQ(received("server/discover").size(), 1U);
  EXPECT_EQ(server->health().last_error, "");
}

TEST_F(Stdio, AServerThatIgnoresTheProbeIsLegacyAndStartsOnce) {
  EXPECT_EQ(connect(stdio({"ignores-probe"})).open().value()->revision, mcp::latest_legacy);
  EXPECT_EQ(received("start").size(), 1U);
}

TEST_F(Stdio, ASlowServerOfBothErasIsStillFoundModern) {
  EXPECT_EQ(connect(stdio({"slow", "modern", "dual"}), 0, {.revision = modern}).open().value()->revision, modern);
}

TEST_F(Stdio, EachHostGetsItsOwnEraWhereTheServerHasIt) {
  const auto both = stdio({"modern", "dual"});
  EXPECT_EQ(connect(both).open().value()->revision, mcp::latest_legacy);
  EXPECT_EQ(connect(both, 0, {.revision = modern}).open().value()->revision, modern);
  EXPECT_EQ(connect(both).open().value()->revision, mcp::latest_legacy);
  EXPECT_EQ(both->health().revision, modern);
}

TEST_F(Stdio, AServerWithoutTheLegacyEraIsAskedForItOnce) {
  const auto server = stdio({"modern"});
  for (const std::size_t loop : {0, 1}) EXPECT_EQ(connect(server, loop).open().value()->revision, modern);
  EXPECT_EQ(received(R"("initialize")").size(), 1U);
}

TEST_F(Stdio, AModernServerThatIgnoresInitializeStillServesALegacyHost) {
  EXPECT_EQ(connect(stdio({"modern", "ignores-initialize"})).tools(), "abcde");
}

TEST_F(Stdio, AServerThatTakesNoInitializeAfterTheProbeIsStartedAgain) {
  EXPECT_EQ(connect(stdio({"spoilt-by-probe"})).tools(), "abcde");
}

TEST_F(Stdio, AReplyThatNamesNoRequestFailsOnlyTheOneLeftUnanswered) {
  const Caller caller = connect(stdio());
  ASSERT_EQ(caller.tools(), "abcde");
  auto bystander = caller.start_call("slow", R"({"ms":1500})");
  const std::string line = R"({"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Too odd SECRET"}})";
  const Failure failure = caller.failure("raw", json::Object().string("line", line).take());
  EXPECT_THAT(failure.message, HasSubstr("names no request: Too odd ***"));
  EXPECT_TRUE(failure.may_have_run);
  EXPECT_TRUE(bystander.get());
}

TEST_F(Stdio, AnErrorThatAnswersANotificationFailsNoRequest) {
  EXPECT_EQ(connect(stdio({"answers-notifications"})).call("slow", R"({"ms":1300})"), "{}");
}

TEST_F(Stdio, NoiseOnBothOutputsHarmsNoCall) { EXPECT_EQ(connect(stdio({"noisy"})).tools(), "abcde"); }

TEST_F(Stdio, BatchesAndDuplicateKeysAreRead) {
  const Caller caller = connect(stdio({"old"}));
  const std::string batch = R"([{"jsonrpc":"2.0","method":"x"},{"jsonrpc":"2.0","id":ID,"result":{"a":1,"a":2}}])";
  EXPECT_EQ(caller.call("raw", json::Object().string("line", batch).take()), R"({"a":1,"a":2})");
  EXPECT_EQ(caller.link->greeting()->revision, mcp::Revision::v2025_03_26);
}

TEST_F(Stdio, ARepeatedCursorEndsTheListAndIsReported) {
  const auto server = stdio({"repeats-cursor"});
  EXPECT_EQ(connect(server).tools(), "abcde");
  EXPECT_THAT(server->health().last_error, HasSubstr("repeats a cursor"));
  EXPECT_EQ(connect(stdio({"ignores-cursor"})).tools(), "ab");
}

TEST_F(Stdio, AnUnreadableReplyFailsOnlyItsOwnRequest) {
  limits.message_bytes = 3U << 20U;
  const Caller caller = connect(stdio());
  auto bystander = caller.start_call("hang");
  EXPECT_GT(caller.call("big", R"({"size":2097152})").size(), 2097152U);
  EXPECT_EQ(caller.failure("big", R"({"size":3145728})").cause, Cause::too_large);
  EXPECT_EQ(caller.failure("big", R"({"size":3145728,"idLast":true})").cause, Cause::too_large);
  const auto answered_with = [&](const std::string& rest) {
    return caller.failure("raw", json::Object().string("line", R"({"jsonrpc":"2.0","id":ID)" + rest).take()).message;
  };
  EXPECT_THAT(answered_with(R"(,"result":{"n":NaN}})"), HasSubstr("not JSON"));
  EXPECT_THAT(answered_with("}"), HasSubstr("not JSON-RPC"));
  EXPECT_THAT(answered_with(R"(,"result":)" + std::string(200, '[') + std::string(200, ']') + "}"),
              HasSubstr("deeper than 128"));
  EXPECT_EQ(caller.tools(), "abcde");
  EXPECT_EQ(bystander.wait_for(0s), std::future_status::timeout);
}

TEST(Skim, OnlyTheOutermostWholeIdCounts) {
  EXPECT_EQ(skim(R"({"result":{"id":1,"t":"\"id\":2)", R"(\",\"id\":3\\"},"id" : 4,"x":{"id":5}})").id, 4);
  EXPECT_EQ(skim(R"({"jsonrpc":"2.0","id":12)", "").id, std::nullopt);
  EXPECT_EQ(skim(R"(log: {"id":1})", R"(log: {"id":1})").id, std::nullopt);
  EXPECT_TRUE(skim(R"({"method":"x","id":1,)", "").has_method);
}

TEST_F(Stdio, AServersQuestionsReachThePeerOnlyIfDeclared) {
  const Caller caller = connect(stdio(), 0, eliciting());
  EXPECT_THAT(caller.call("ask", R"({"method":"elicitation/create"})"), HasSubstr(R"("id":"q","result":{"n":1.1})"));
  EXPECT_THAT(caller.call("ask", R"({"method":"roots/list"})"), HasSubstr("-32601"));
  EXPECT_THAT(caller.call("ask", R"({"method":"ping"})"), HasSubstr(R"("result":{})"));
  EXPECT_THAT(caller.peer->heard.with(""),
              ElementsAre(R"(asked {"request":{"method":"elicitation/create","params":{"n":1}}})"));
}

TEST_F(Stdio, AQuestionThatTheServerCancelsIsWithdrawnAndNotAnswered) {
  const Caller caller = connect(stdio(), 0, eliciting());
  caller.peer->stalls = true;
  EXPECT_EQ(caller.call("withdraw"), "{}");
  EXPECT_TRUE(eventually([&] { return caller.peer->heard.with("withdrawn").size() == 1; }));
  EXPECT_EQ(caller.tools(), "abcde");
  EXPECT_THAT(received(R"("id":"w")"), IsEmpty());
}

TEST_F(Stdio, RoundsOfInputKeepTheArgumentsAndTheServersState) {
  const Caller caller = connect(stdio({"modern"}), 0, eliciting());
  EXPECT_THAT(caller.call("rounds", R"({"method":"elicitation/create", "n":1.10})"), HasSubstr("line"));
  EXPECT_THAT(received("requestState"),
              ElementsAre(testing::AllOf(HasSubstr(R"("arguments":{"method":"elicitation/create", "n":1.10})"),
                                         HasSubstr(R"("inputResponses":{"k":{"n":1.10}},"requestState":"state-1")"))));
  EXPECT_THAT(caller.call("rounds", R"({"method":"roots/list"})"),
              HasSubstr("roots/list, which this caller does not offer"));
  EXPECT_THAT(caller.call("rounds", R"({"method":"elicitation/create","forever":true})"), HasSubstr("after 64 rounds"));
}

TEST_F(Stdio, CancellingDuringARoundWithdrawsItAndSendsNoRetry) {
  const Caller caller = connect(stdio({"modern"}), 0, eliciting());
  caller.peer->stalls = true;
  transport::Cancellation cancellation;
  auto answer = caller.start_call("rounds", R"({"method":"elicitation/create"})", {.cancellation = &cancellation});
  ASSERT_TRUE(eventually([&] { return !caller.peer->heard.with("asked").empty(); }));
  caller.cancel(cancellation);
  EXPECT_EQ(answer.get().error().cause, Cause::cancelled);
  EXPECT_EQ(received("tools/call").size(), 1U);
}

TEST_F(Stdio, ATasksProgressOutlivesTheCallThatMadeIt) {
  const Caller caller = connect(stdio());
  const std::string lines = R"({"jsonrpc":"2.0","id":ID,"result":{"task":{}}})"
                            "\n"
                            R"({"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":4}})";
  caller.request("tools/call",
                 R"({"name":"raw","_meta":{"progressToken":"t"},"arguments":{"line":)" + json::quote(lines) + "}}");
  ASSERT_TRUE(eventually([&] { return !caller.listener->heard.with("").empty(); }));
  EXPECT_THAT(caller.listener->heard.with(""), ElementsAre(R"(notifications/progress {"progressToken":"t"})"));
}

TEST_F(Stdio, ATimeoutIsCancelledUpstream) {
  const Caller caller = connect(stdio());
  ASSERT_TRUE(caller.open());
  limits.call_timeout = 50ms;
  supervisor->set_limits(limits);
  const Failure failure = caller.failure("hang");
  EXPECT_EQ(failure.cause, Cause::timeout);
  EXPECT_TRUE(failure.may_have_run);
  EXPECT_TRUE(receives(R"("method":"notifications/cancelled","params":{"requestId":4,)"));
}

TEST_F(Stdio, ACallIsNotSentWithoutAPermitOrAfterItsCancellation) {
  const Caller caller = connect(stdio());
  ASSERT_TRUE(caller.open());
  transport::Cancellation cancellation;
  cancellation.request();
  EXPECT_FALSE(caller.start_call("echo", "{}", {.cancellation = &cancellation}).get().error().may_have_run);
  const auto smuggled =
      run_on<Caller::Answer>(loops[0], [&] { return caller.link->request({.method = "tools/call"}); }).get();
  EXPECT_TRUE(smuggled.value().is_error);
  EXPECT_EQ(caller.tools(), "abcde");
  EXPECT_THAT(received("tools/call"), IsEmpty());
}

TEST_F(Stdio, SubscriptionsAndTheLogLevelSurviveARestart) {
  const Caller caller = connect(stdio());
  EXPECT_EQ(caller.request("resources/subscribe", R"({"uri":"file:///a"})"), "{}");
  caller.call("pid", "{}", {.log_level = "debug"});
  caller.call("crash", "{}", {.log_level = "debug"});
  caller.call("pid");
  EXPECT_EQ(received(R"("resources/subscribe","params":{"uri":"file:///a"})").size(), 2U);
  EXPECT_EQ(received(R"("logging/setLevel","params":{"level":"debug"})").size(), 2U);
}

TEST_F(Stdio, AModernServersChangesArriveInLegacyForm) {
  const Caller caller = connect(stdio({"modern"}));
  EXPECT_EQ(caller.request("resources/subscribe", R"({"uri":"file:///a"})"), "{}");
  const std::uint64_t epoch = caller.link->tools_epoch();
  caller.call("change");
  caller.call("update", R"({"uri":"file:///a"})");
  EXPECT_THAT(caller.listener->heard.with(""), ElementsAre("notifications/tools/list_changed ",
                                                           R"(notifications/resources/updated {"uri":"file:///a"})"));
  EXPECT_GT(caller.link->tools_epoch(), epoch);
  EXPECT_TRUE(receives("notifications/cancelled"));
  caller.call("crash");
  caller.call("pid");
  EXPECT_EQ(received(R"({"toolsListChanged":true,"resourceSubscriptions":["file:///a"]})").size(), 2U);
}

}  // namespace
}  // namespace mcpgate::upstream
