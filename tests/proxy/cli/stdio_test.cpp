#include <fmt/format.h>

#include <thread>

#include "support/scripted_gateway.hpp"

namespace mcpgate::cli {
namespace {

using test::CommandProcess;
using testing::AllOf;
using testing::HasSubstr;

class StdioBridge : public test::ScriptedGateway {
 protected:
  static std::string call(int id, std::string_view method = "tools/call", std::string_view params = "{}") {
    return fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"{}","params":{}}})", id, method, params);
  }
  static std::string modern(int id, std::string_view method, std::string_view members = {}) {
    return call(id, method,
                fmt::format(R"({{{}"_meta":{{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}})", members));
  }
  static std::string result(int id, std::string_view body = "{}") {
    return fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{}}})", id, body);
  }
  static std::string cancel(int id) {
    return fmt::format(R"({{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{}}}}})", id);
  }
  static auto is_error(int id, const std::string& cause) {
    return AllOf(HasSubstr(fmt::format(R"("id":{},"error")", id)), HasSubstr(cause));
  }

  void serve_handshake(const std::string& session) {
    const Request initialize = next("POST");
    EXPECT_EQ(initialize.body, call(0, "initialize"));
    EXPECT_EQ(initialize.header("Mcp-Session-Id"), "");
    initialize.answer(result(0, R"({"protocolVersion":"2025-11-25"})"), 200, {{"Mcp-Session-Id", session}});
    const Request initialized = next("POST");
    EXPECT_THAT(initialized.body, HasSubstr("notifications/initialized"));
    initialized.answer("", 202);
  }

  void open_session() {
    bridge.type(call(0, "initialize") + "\r\n\n" + R"({"jsonrpc":"2.0","method":"notifications/initialized"})");
    serve_handshake("one");
    bridge.read_line();
  }

  static bool is_closed(const Request& request) {
    for (int tries = 0; tries < 6000 && !request.exchange->peer_gone(); ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return request.exchange->peer_gone();
  }

  CommandProcess bridge{{"stdio", "--server", "a b"}};
};

TEST_F(StdioBridge, CarriesBytesUnchangedAndAnswersOutOfOrder) {
  open_session();
  const std::string odd = R"({ "params":{"n":1.10,"s":"\u0061"}, "id":1,"method":"tools/call","jsonrpc":"2.0","x":0})";
  bridge.type(odd);
  const Request slow = next("POST");
  EXPECT_EQ(slow.line, "POST /mcp/a%20b");
  EXPECT_EQ(slow.body, odd);
  EXPECT_EQ(slow.header("Authorization"), "Bearer " + keys[1].secret);
  EXPECT_EQ(slow.header("Mcp-Session-Id"), "one");
  EXPECT_EQ(slow.header("MCP-Protocol-Version"), "2025-11-25");
  bridge.type(call(2));
  const Request quick = next("POST");
  EXPECT_EQ(quick.header("Mcpgate-Session"), slow.header("Mcpgate-Session"));
  quick.answer(result(2, "{\"n\":\n18446744073709551616}"));
  EXPECT_EQ(bridge.read_line(), result(2, R"({"n": 18446744073709551616})"));

  const Request listening = next("GET");
  listening.stream(call(7, "roots/list"));
  EXPECT_EQ(bridge.read_line(), call(7, "roots/list"));

  bridge.close_input();
  slow.stream(result(1));
  slow.exchange->end_stream();
  const Request end = next("DELETE");
  EXPECT_EQ(end.header("Mcp-Session-Id"), "one");
  end.answer("");
  const auto rest = bridge.wait();
  EXPECT_EQ(rest.out, result(1) + "\n");
  EXPECT_EQ(rest.status, 0);
}

TEST_F(StdioBridge, OpensOneNewSessionAfterA404WithoutTheHostNoticing) {
  open_session();
  const Request old_stream = next("GET");
  old_stream.stream();
  const std::string subscribe = call(1, "resources/subscribe", R"({"uri":"a:b"})");
  bridge.type(subscribe);
  next("POST").answer(result(1));
  bridge.read_line();

  bridge.type(call(2) + "\n" + call(3));
  for (const Request& refused : {next("POST"), next("POST")}) refused.answer("{}", 404);
  serve_handshake("two");
  const Request again = next("POST");
  EXPECT_EQ(again.body, subscribe);
  again.answer(result(1));
  EXPECT_EQ(next("GET").header("Mcp-Session-Id"), "two");
  for (int count = 0; count < 2; ++count) {
    const Request repeated = next("POST");
    EXPECT_EQ(repeated.header("Mcp-Session-Id"), "two");
    const int id = repeated.body == call(2) ? 2 : 3;
    repeated.answer(result(id));
    EXPECT_EQ(bridge.read_line(), result(id));
  }
}

TEST_F(StdioBridge, ABrokenReplyIsAnErrorAndIsNeverSentAgain) {
  bridge.type(call(1));
  next().exchange->abort();
  EXPECT_THAT(bridge.read_line(), is_error(1, "outcome is unknown"));
  bridge.type(call(2));
  const Request cut = next();
  cut.stream();
  cut.exchange->end_stream();
  EXPECT_THAT(bridge.read_line(), is_error(2, "outcome is unknown"));
  bridge.type("[" + call(3) + "," + call(4) + "]");
  next().answer("<html>", 502);
  EXPECT_THAT(bridge.read_line(), AllOf(testing::StartsWith("["), is_error(3, "HTTP 502"), is_error(4, "HTTP 502")));
  EXPECT_EQ(bridge.finish().out, "");
  EXPECT_EQ(untaken(), 0);
}

TEST_F(StdioBridge, TheGatewaysRefusalsReachTheRightRequest) {
  const std::string refusal = R"({"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"bad"}})";
  bridge.type(call(1));
  next().answer(refusal, 400);
  EXPECT_THAT(bridge.read_line(), is_error(1, "-32700"));
  bridge.type("{not json");
  next().answer(refusal, 400);
  EXPECT_EQ(bridge.read_line(), refusal);
}

TEST_F(StdioBridge, AnswersWhileTheGatewayIsAwayAndFindsItAgain) {
  announcement.reset();
  bridge.type(call(1, "initialize"));
  EXPECT_THAT(bridge.read_line(), is_error(1, "no running gateway"));
  announcement = config::announce(local, url());
  open_session();
  bridge.signal(SIGTERM);
  next("DELETE").answer("");
  EXPECT_EQ(bridge.wait().status, 0);
}

TEST_F(StdioBridge, MirrorsAStatelessCallIntoHeaders) {
  bridge.type(modern(1, "tools/call", R"("name":"é","arguments":{"region":"eu"},)"));
  const Request list = next();
  EXPECT_EQ(list.header("Mcp-Method"), "tools/list");
  list.answer(result(9, R"({"tools":[],"nextCursor":""})"));
  next().answer(result(
      9,
      R"({"tools":[{"name":"é","inputSchema":{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}]})"));
  const Request request = next();
  EXPECT_EQ(request.header("MCP-Protocol-Version"), "2026-07-28");
  EXPECT_EQ(request.header("Mcp-Method"), "tools/call");
  EXPECT_EQ(request.header("Mcp-Name"), "=?base64?w6k=?=");
  EXPECT_EQ(request.header("Mcp-Param-Region"), "eu");
  request.answer(result(1));
  EXPECT_EQ(bridge.finish().out, result(1) + "\n");
}

TEST_F(StdioBridge, AStatelessCancelAndTheEndOfInputCloseStreams) {
  bridge.type(modern(1, "resources/read", R"("uri":"a:b",)"));
  const Request held = next();
  held.stream();
  bridge.type(cancel(1));
  EXPECT_TRUE(is_closed(held));
  bridge.type(modern(2, "subscriptions/listen"));
  const Request endless = next();
  endless.stream();
  EXPECT_EQ(bridge.finish().out, "");
  EXPECT_EQ(next().header("Mcp-Method"), "notifications/mcpgate/closed");
  EXPECT_EQ(untaken(), 0);
}

TEST_F(StdioBridge, ALegacyCancelIsForwardedBeforeTheStreamCloses) {
  bridge.type(call(1));
  const Request held = next();
  held.stream();
  bridge.type(cancel(1));
  const Request notice = next();
  EXPECT_EQ(notice.body, cancel(1));
  EXPECT_FALSE(held.exchange->peer_gone());
  notice.answer("", 202);
  EXPECT_EQ(bridge.finish().out, "");
}

TEST_F(StdioBridge, AHostMayWriteEverythingBeforeItReads) {
  const std::string reply = result(1, fmt::format(R"({{"text":"{:x<2000}"}})", ""));
  always("POST /mcp/a%20b", reply);
  constexpr std::size_t count = 2000;
  for (std::size_t index = 0; index < count; ++index) bridge.type(call(1));
  EXPECT_EQ(bridge.finish().out.size(), count * (reply.size() + 1));
}

}  // namespace
}  // namespace mcpgate::cli
