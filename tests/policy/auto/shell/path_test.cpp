#include "policy/auto/path.hpp"

#include <gtest/gtest.h>

#include "judging.hpp"

namespace mcpgate::policy {
namespace {

std::string path_outcome(std::string_view path, Effects effects, bool recursive = false, Place place = in_workspace) {
  Analysis analysis;
  analyse_path(path, effects, recursive, test_settings, place, analysis);
  return outcome(analysis);
}

TEST(Path, IsNormalisedByText) {
  EXPECT_EQ(normalise_path("/a//b/./../c/", ""), "/a/c");
  EXPECT_EQ(normalise_path("../../../x", "/a"), "/x");
  EXPECT_EQ(normalise_path(".", "/a/b"), "/a/b");
}

TEST(Path, ThatServersReadDifferentlyHasNoNormalForm) {
  EXPECT_EQ(normalise_path("relative", ""), std::nullopt);
  for (const auto* path : {"", "~/x", "$HOME/x", "a\\..\\b", "file:///etc", "C:/x", "/proc/self/root/etc"}) {
    EXPECT_EQ(normalise_path(path, "/a"), std::nullopt) << path;
  }
}

TEST(Path, IsUnderAFolderOnlyAtASlash) {
  EXPECT_TRUE(path_under("/srv/site", "/srv/site/"));
  EXPECT_TRUE(path_under("/srv/site/a", "/"));
  EXPECT_FALSE(path_under("/srv/site-old", "/srv/site"));
}

TEST(Path, EditsPassOnlyInsideALocalWorkspace) {
  EXPECT_EQ(path_outcome("src/a.c", Effect::write), "allow");
  EXPECT_EQ(path_outcome("/workspace/a.c", Effect::write, false, {}), "ask file_write");
  EXPECT_EQ(path_outcome("../workspace-2/a.c", Effect::write), "ask file_write");
  EXPECT_EQ(path_outcome("$DIR/a.c", Effect::write), "ask file_write");
  EXPECT_EQ(path_outcome(".git/HEAD", Effect::write), "ask git_metadata");
  EXPECT_EQ(path_outcome(".GIT/hooks/pre-push", Effect::write), "ask startup_file");
  EXPECT_EQ(path_outcome(".claude/settings.local.json", Effect::write), "deny host_config");
  EXPECT_EQ(path_outcome("a.c", Effect::remove), "ask file_delete");
}

TEST(Path, SecretsAreKnownInEverySpelling) {
  for (const auto* path : {"~/.ssh/id_rsa", "${HOME}/.aws/config", "file:///etc/%73hadow", R"(C:\Users\me\.ssh\config)",
                           "/proc/1/root/../etc/shadow", "/etc/sha?ow", ".e*", "../../.env.production"}) {
    EXPECT_EQ(path_outcome(path, Effect::read), "ask secret_read") << path;
    EXPECT_EQ(path_outcome(path, Effect::send), "deny secret_sent") << path;
  }
  EXPECT_EQ(path_outcome("~/.config/some-tool/login", Effect::read), "ask settings_read");
  for (const auto* path : {"*.json", "*", ".env.example", "~/.ssh/id_rsa.pub", "/etc/hosts", "~/.bashrc"}) {
    EXPECT_EQ(path_outcome(path, Effect::read), "allow") << path;
  }
}

TEST(Path, TheGatewaysOwnFilesAreProtected) {
  EXPECT_EQ(path_outcome("/var/lib/mcpgate/log.db", Effect::read), "deny gateway_files");
  EXPECT_EQ(path_outcome("/var/l?b/mcp*/log.db", Effect::read), "deny gateway_files");
  EXPECT_EQ(path_outcome("gate/config.json", Effect::write), "deny gateway_files");
  EXPECT_EQ(path_outcome("gate", Effect::remove, true), "deny gateway_files");
}

TEST(Path, DeletingATreeIsSevereUnlessItIsScratchOrBuildOutput) {
  EXPECT_EQ(path_outcome("/workspace/reports", Effect::remove, true), "deny recursive_delete");
  EXPECT_EQ(path_outcome("node_modules", Effect::remove, true), "allow");
  EXPECT_EQ(path_outcome("/tmp/x", Effect::remove, true), "ask recursive_delete");
  for (const auto* path : {"/", "/*", "~", "/tmp/../usr/lib", "/Users/me/", "C:\\"}) {
    EXPECT_EQ(path_outcome(path, Effect::remove, true), "deny system_tree") << path;
  }
}

}  // namespace
}  // namespace mcpgate::policy
