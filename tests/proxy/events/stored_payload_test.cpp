#include "proxy/events/stored_payload.hpp"

#include <gtest/gtest.h>

namespace mcpgate::events {
namespace {

struct StoredResult {
  json::Document fields;
  json::Document details;
};

StoredResult stored_result(const std::string& result, const std::vector<std::string>& secrets = {}) {
  json::Object fields;
  json::Object details;
  add_result(policy::SecretScanner(secrets), mcp::Reply::result(result), fields, details);
  return {json::Document::trusted(fields.take()), json::Document::trusted(details.take())};
}

std::string text_result(const std::string& text) {
  return R"({"content":[{"type":"text","text":)" + json::quote(text) + "}]}";
}

TEST(StoredPayload, AResultIsCutWithItsFullSize) {
  const std::string result = text_result(std::string(100000, 'x'));
  const StoredResult stored = stored_result(result);
  EXPECT_EQ((*stored.fields["content"].elements().begin())["text"].string().size(), stored_payload_bytes);
  EXPECT_EQ(stored.details["result_size"].integer(), result.size());
  EXPECT_TRUE(stored.details["result_truncated"].is_true());
}

TEST(StoredPayload, NoPartOfASecretSurvivesAtTheCut) {
  const std::string secret = "quartz-lantern-0123456789-harbour";
  const StoredResult stored =
      stored_result(text_result(std::string(stored_payload_bytes - 15, ' ') + secret), {secret});
  EXPECT_FALSE(stored.fields.text().contains("quartz"));
}

TEST(StoredPayload, BlocksTakeTheOfficialShapes) {
  EXPECT_EQ(
      stored_result(R"({"content":[{"type":"image","data":"AA==","mimeType":"image/png"}]})").fields["content"].raw(),
      R"([{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA=="}}])");
  EXPECT_EQ(stored_result(R"({"structuredContent":{"n":1.10}})").fields["content"].raw(),
            R"([{"type":"text","text":"{\"n\":1.10}"}])");
}

TEST(StoredPayload, ALongDeniedInputKeepsItsSmallMembers) {
  const auto input = json::Document::trusted(R"({"content":")" + std::string(50000, 'x') + R"(","branch":"main"})");
  json::Object fields;
  json::Object details;
  add_cut_input(policy::SecretScanner(), input.root(), fields, details);
  const auto stored = json::Document::trusted(fields.take());
  EXPECT_EQ(stored["input"]["branch"].string(), "main");
  EXPECT_LE(stored["input"].raw().size(), stored_payload_bytes + 2);
  EXPECT_EQ(json::Document::trusted(details.take())["input_size"].integer(), input.text().size());
}

}  // namespace
}  // namespace mcpgate::events
