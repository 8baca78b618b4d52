#include "proxy/upstream/fixture.hpp"

namespace mcpgate::upstream {
namespace {

TEST(Permit, CoversOnlyTheServerToolAndArgumentsThatWereJudged) {
  const json::Document judged = json::Document::trusted(R"({"name":"read","arguments":{"path":"a"}})");
  const Permit permit = PermitForTests::make("files", {.params = judged.root()});
  const auto covers = [&](std::string_view server, const std::string& params, std::string_view renamed = {}) {
    const json::Document sent = json::Document::trusted(params);
    return permit.covers(
        server, {.params = sent.root(), .replace_key = renamed.empty() ? "" : "name", .replace_json = renamed});
  };
  EXPECT_TRUE(covers("files", R"({"name":"read","arguments":{"path":"a"}})"));
  EXPECT_TRUE(covers("files", R"({"name":"files__read","arguments":{"path":"a"}})", R"("read")"));
  EXPECT_FALSE(covers("files", R"({"name":"read","arguments":{"path":"a"}})", R"("write")"));
  EXPECT_FALSE(covers("other", R"({"name":"read","arguments":{"path":"a"}})"));
  EXPECT_FALSE(covers("files", R"({"name":"write","arguments":{"path":"a"}})"));
  EXPECT_FALSE(covers("files", R"({"name":"read","arguments":{"path":"b"}})"));
  EXPECT_FALSE(covers("files", R"({"name":"read"})"));
}

}  // namespace
}  // namespace mcpgate::upstream
