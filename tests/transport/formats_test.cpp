#include <gtest/gtest.h>

#include <random>
#include <set>

#include "mcp/base64.hpp"
#include "transport/client/route.hpp"
#include "transport/crypto.hpp"
#include "transport/http_parser.hpp"
#include "transport/sse.hpp"
#include "transport/url.hpp"

namespace mcpgate::transport {
namespace {

std::string events_in(SseParser& parser, std::string_view stream, std::size_t piece) {
  std::string seen;
  for (std::size_t at = 0; at < stream.size(); at += piece) {
    for (const SseEvent& event : parser.feed(stream.substr(at, piece))) {
      seen += event.name + "=" + event.data + (event.too_large ? "...|" : "|");
    }
  }
  return seen;
}

TEST(Sse, ReadsTheSameEventsWhateverTheLineEndsAndPieces) {
  constexpr std::string_view lines =
      "\xEF\xBB\xBF"
      "data:a\ndata\ndata:  b:c\n\n: comment\nid: 0\ndata:\n\nevent: lost\n\nevent: note\nid: 7\nretry: 250\nretry: "
      "1x\n"
      "unknown: x\ndata: d\n\nid: 8\ndata: unfinished\n";
  for (const std::string_view end : {"\n", "\r", "\r\n"}) {
    std::string stream;
    for (const char c : lines) stream += c == '\n' ? end : std::string_view(&c, 1);
    for (std::size_t piece = 1; piece <= stream.size(); ++piece) {
      SseParser parser(100);
      EXPECT_EQ(events_in(parser, stream, piece), "message=a\n\n b:c|note=d|");
      EXPECT_EQ(parser.last_event_id(), "7");
      EXPECT_EQ(parser.retry(), std::chrono::milliseconds(250));
    }
  }
}

TEST(Sse, MarksAnEventPastTheLimitAndGoesOn) {
  SseParser parser(4);
  EXPECT_EQ(events_in(parser, "data: 1234\n\ndata: 12345\n\ndata: 1\n\n", 3),
            "message=1234|message=1234...|message=1|");
}

TEST(Sse, KeepsOnlyTheBeginningOfAnEventThatTheBudgetCannotCover) {
  const ByteBudget budget(100'000);
  SseParser parser(1'000'000, ByteBudget::Lease(budget));
  parser.feed("data: " + std::string(90'000, 'x'));
  EXPECT_EQ(budget.used(), 90'000);
  parser.feed(std::string(20'000, 'x'));
  EXPECT_EQ(budget.used(), 0);
  EXPECT_TRUE(events_in(parser, "x\n\ndata: 1\n\n", 3).ends_with("x...|message=1|"));
}

TEST(Sse, FramesCannotCarryASecondEvent) {
  EXPECT_EQ(sse_frame("", "", "{}"), "data: {}\n\n");
  EXPECT_EQ(sse_frame("a\nb", "1\r", "{\r\n\n}"), "event: a b\nid: 1 \ndata: {   }\n\n");
}

// The body, "incomplete" or "refused".
std::string body_in(std::string_view message, std::size_t piece) {
  const auto parser = HttpParser::for_requests();
  MessageHead head;
  std::string body;
  std::string pending;
  bool has_head = false;
  for (std::size_t at = 0; at < message.size(); at += piece) {
    std::string_view input = pending += message.substr(at, piece);
    auto result = has_head ? HttpParser::Result::complete : parser->read_head(input, head, false);
    has_head = result == HttpParser::Result::complete;
    if (has_head) result = parser->read_body(input, &body);
    if (result == HttpParser::Result::complete) return std::to_string(head.headers.all.size()) + " headers: " + body;
    if (result != HttpParser::Result::needs_more) return "refused";
    pending = std::string(input);
  }
  return "incomplete";
}

constexpr std::string_view chunked_head = "\r\nPOST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST(HttpParser, ReadsChunksFromPiecesOfAnySizeAndKeepsTrailersOutOfTheHeaders) {
  for (std::size_t piece = 1; piece < 100; ++piece) {
    EXPECT_EQ(body_in(std::string(chunked_head) + "0\r\n\r\n", piece), "2 headers: ");
    EXPECT_EQ(body_in(std::string(chunked_head) + "1\r\na\r\n2;e=1\r\nbc\r\n0\r\nAuthorization: x\r\n\r\n", piece),
              "2 headers: abc");
  }
}

TEST(HttpParser, NeverReadsADamagedMessageInTwoWays) {
  std::mt19937 random(1);
  constexpr std::string_view damage = "\r\n :;0a\"\t";
  for (int round = 0; round < 5000; ++round) {
    std::string message = std::string(chunked_head) + "1\r\na\r\n2;e=\"1\"\r\nbc\r\n0\r\nT: x\r\n\r\n";
    for (int count = 0; count < 2; ++count) message[random() % message.size()] = damage[random() % damage.size()];
    const std::set<std::string> readings{body_in(message, 1), body_in(message, 1000), "refused", "incomplete"};
    ASSERT_LE(readings.size(), 3) << message;
  }
}

TEST(Url, DecodesQueriesAndPaths) {
  const auto query = parse_query("types[]=a+b&x%5B%5D=%26=&&flag").value();
  ASSERT_EQ(query.size(), 3);
  EXPECT_EQ(query[0].name + "|" + query[0].value + "|" + query[1].name + "|" + query[1].value + "|" + query[2].name,
            "types[]|a b|x[]|&=|flag");
  for (const char* malformed : {"a=%", "a=%4", "a=%zz1"}) EXPECT_FALSE(parse_query(malformed)) << malformed;
  EXPECT_EQ(path_segments("/mcp/a%2Fb+c/"), (std::vector<std::string>{"mcp", "a/b+c", ""}));
  EXPECT_EQ(path_segments("/"), std::vector<std::string>{});
  EXPECT_EQ(percent_encode("a/b c+é"), "a%2Fb%20c%2B%C3%A9");
}

TEST(Url, TextAfterAPortOrABracketIsNoPath) {
  for (const char* url : {"http://a.test:80x/m", "http://a.test:x", "http://[::1]x/m", "http://192.0.2.1:8o/m"})
    EXPECT_EQ(with_whole_host(url), "") << url;
  for (const char* url : {"http://a.test:80/m", "http://a.test:?a", "http://[::1]", "m/n", "urn:a"})
    EXPECT_EQ(with_whole_host(url), url);
}

TEST(Url, FollowsAReferenceOnlyWithinItsOrigin) {
  constexpr std::string_view base = "https://a.test/x/sse?k=1";
  EXPECT_EQ(same_origin_target(base, "messages?id=2"), "/x/messages?id=2");
  EXPECT_EQ(same_origin_target(base, "?id=2"), "/x/sse?id=2");
  EXPECT_EQ(same_origin_target("http://192.0.2.1/", "//192.0.2.1.example/x"), std::nullopt);
  EXPECT_EQ(same_origin_target(base, "/m/?id=a%2Fb"), "/m/?id=a%2Fb");
  EXPECT_EQ(same_origin_target(base, "https://A.test:443"), "/");
  EXPECT_EQ(same_origin_target("http://a.test", "m"), "/m");
  for (const char* other : {"//b.test/m", "http://a.test/m", "https://a.test:8443/", "https://a.test@b.test/", "/a b",
                            "https://a.test:443x/m", "//a.test:.b.test/m"}) {
    EXPECT_EQ(same_origin_target(base, other), std::nullopt) << other;
  }
}

TEST(Crypto, MatchesPublishedVectors) {
  EXPECT_EQ(to_hex(sha256({"a", "", "bc"}).view()), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(to_hex(hmac_sha256("Jefe", "what do ya want for nothing?").view()),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  EXPECT_EQ(to_hex(hmac_sha256({}, {}).view()), "b613679a0814d9ec772f95d778c35fc5ff1697c493715653c6c712144292c5ad");
}

TEST(Crypto, UnsealsOnlyWhatWasSealedForThatPlace) {
  const Digest key = sha256({"key"});
  std::string sealed = seal(key, "secret", "here");
  EXPECT_EQ(unseal(key, sealed, "here"), "secret");
  EXPECT_EQ(unseal(key, seal(key, "", ""), ""), "");
  EXPECT_NE(sealed, seal(key, "secret", "here"));
  EXPECT_FALSE(unseal(key, sealed, "there"));
  EXPECT_FALSE(unseal(sha256({"other"}), sealed, "here"));
  EXPECT_FALSE(unseal(key, "short", "here"));
  sealed[13] ^= 1;
  EXPECT_FALSE(unseal(key, sealed, "here"));
}

TEST(Crypto, EncodingsRoundTripAndRefuseOtherSpellings) {
  for (std::size_t size = 0; size < 70; ++size) {
    const std::string bytes = random_bytes(size);
    EXPECT_EQ(mcp::from_base64(mcp::to_base64(bytes)), bytes);
    EXPECT_EQ(from_hex(to_hex(bytes)), bytes);
  }
  for (const char* text : {"YQ", "YQ=a", "====", "YR==", "YQ==    "}) EXPECT_FALSE(mcp::from_base64(text)) << text;
  for (const char* text : {"a", "0g", "-1", "+1"}) EXPECT_FALSE(from_hex(text)) << text;
  const std::string letters = random_alphanumeric(10'000);
  EXPECT_EQ(std::set(letters.begin(), letters.end()).size(), 62);
}

TEST(Url, AHostThatBeginsLikeAnAddressIsAName) {
  const HttpUrl origin = route_to("https://user@192.0.2.1.nip.example:8443/mcp").value().server;
  EXPECT_EQ(origin.host, "192.0.2.1.nip.example");
  EXPECT_EQ(origin.host_header, "192.0.2.1.nip.example:8443");
  EXPECT_EQ(origin.target, "/mcp");
}

}  // namespace
}  // namespace mcpgate::transport
