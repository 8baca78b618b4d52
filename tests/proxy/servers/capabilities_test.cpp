#include "proxy/servers/capabilities.hpp"

#include <gtest/gtest.h>

#include "proxy/servers/names.hpp"

namespace mcpgate::servers {
namespace {

TEST(Capabilities, AServerHearsOfNoRootsOrExtensionsByDefault) {
  const auto declared =
      json::Document::trusted(R"({"Roots":{},"roots":{},"sampling":{"x":1},"extensions":{"a/b":{}},"future":true})");
  EXPECT_EQ(relayed_client_capabilities(declared.root(), mcp::latest_legacy, {}),
            R"({"sampling":{"x":1},"future":true})");
}

TEST(Capabilities, TasksAreOfferedOnlyWithinAnEra) {
  const auto declared = json::Document::trusted(R"({"tasks":{"list":{}},"prompts":{}})");
  const upstream::Greeting greeting{.capabilities = declared.root()};
  EXPECT_EQ(relayed_server_capabilities(greeting, mcp::latest_legacy, {.relay = {.prompts = false}}),
            R"({"tasks":{"list":{}}})");
  EXPECT_EQ(relayed_server_capabilities(greeting, mcp::Revision::v2026_07_28, {}), R"({"prompts":{}})");
}

TEST(Capabilities, RootsCannotRideInAnUnaskedResponse) {
  const auto responses = json::Document::trusted(R"({"any":{"roots":[{"uri":"file:///"}]}})");
  EXPECT_TRUE(smuggles_roots({}, responses.root()));
  EXPECT_FALSE(smuggles_roots({.relay = {.roots = true}}, responses.root()));
}

TEST(Names, ACombinedNameHasEveryReading) {
  const auto plain = std::make_shared<config::Server>();
  const auto aliased = std::make_shared<config::Server>(config::Server{.aliases = {{"long_name", "short"}}});
  const std::vector<config::AgentServer> servers{{"a", plain}, {"a__b", plain}, {"c", aliased}};
  EXPECT_EQ(read_combined_name(servers, "a__b__t").size(), 2U);
  EXPECT_EQ(read_combined_name(servers, "short").at(0).own_name, "long_name");
  EXPECT_TRUE(read_combined_name(servers, "c__long_name").empty());
  EXPECT_EQ(combined_name(servers[2], "other"), "c__other");
}

}  // namespace
}  // namespace mcpgate::servers
