#include "proxy/config/project.hpp"

#include "proxy/config/data_folder.hpp"
#include "support/config_fixture.hpp"

namespace mcpgate::config {
namespace {

using Project = test::ConfigFixture;

TEST_F(Project, IsFilledInWhereverAStdioServerNamesIt) {
  const Config config = loaded(with_server(R"("type": "stdio", "command": "a", "cwd": "${project}/src",
      "args": ["${project}:${project}", "$${project}"], "sandbox": {"write": ["${project}/out"]})"));
  const Server server = in_project(*config.servers[0], "/shop");
  EXPECT_EQ(server.cwd, "/shop/src");
  EXPECT_THAT(server.args, testing::ElementsAre("/shop:/shop", "${project}"));
  EXPECT_THAT(server.sandbox.write, testing::ElementsAre("/shop/out"));
}

TEST_F(Project, IsRefusedElsewhereAndMustNotBeLeft) {
  EXPECT_THAT(errors(with_server(R"("type": "url", "url": "https://a.example/${project}")")), only("only for a stdio"));
  EXPECT_THAT(errors(with_server(R"("type": "stdio", "command": "${project}/run")")), only("must not hold"));
  EXPECT_THAT(errors(with_server(R"("type": "stdio", "command": "a", "cwd": "${project}/..")")), only("stay inside"));
}

TEST_F(Project, NeedsTheGatewaysSecretAndIsNeverAHomeOrAbove) {
  const Config config = loaded(with_gateway(""));
  const auto named = [&](const std::filesystem::path& folder) {
    return project_in_header(project_header_value(secret_of_this_run(), folder), config);
  };
  const std::filesystem::path shop = std::filesystem::path(home.write("shop/a", "")).parent_path();
  std::filesystem::create_symlink(home.path, shop / "up");
  EXPECT_EQ(named(shop), shop.string());
  for (const std::filesystem::path& folder :
       {home.path, home.path.parent_path(), shop / "up", shop / "..", {"/"}, {"/etc"}})
    EXPECT_EQ(named(folder), "") << folder;
  EXPECT_FALSE(project_in_header(project_header_value("guess", shop), config).has_value());
}

}  // namespace
}  // namespace mcpgate::config
