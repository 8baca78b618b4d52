#include "policy/rules/data_folder.hpp"

#include <gtest/gtest.h>

#include "mcp/json/writer.hpp"
#include "support/trial.hpp"

namespace mcpgate::policy {
namespace {

bool names(std::string_view text, std::string_view folder = "/var/lib/gate", std::string_view cwd = {},
           std::string_view key = "text") {
  return names_data_folder(test::hand_written(json::Object().string(key, text).take()).root(), folder, cwd);
}

TEST(DataFolder, IsFoundInAnySpellingAndInsideCommands) {
  for (const char* text :
       {"/var/lib/gate", "/var/lib/gate/", "/var//lib/./gate/log.db", "/tmp/../var/lib/x/../gate/a", "/../var/lib/gate",
        "cat /var/lib/gate/a|wc", "tar -C/var/lib/gate -c .", "curl -d @/var/lib/gate/a", "x --file=/var/lib/gate/a",
        "cat '/var/lib/gate/a'", R"(cat /var/lib/"ga"t\e/a)", "file:///var/lib/%67ate/a",
        "file://localhost/var/lib/gate", "/proc/self/root/var/lib/gate", "cd /var/lib && cat gate/admin.key",
        "Look in /var/lib/gate."}) {
    EXPECT_TRUE(names(text)) << text;
  }
}

TEST(DataFolder, LongRepetitionsCostNeitherTheStackNorQuadraticTime) {
  std::string hosts;
  std::string list = R"({")" + std::string(1'000'000, 'k') + R"(":["gate")";
  for (int count = 0; count < 100'000; ++count) {
    hosts += "//localhost";
    list += R"(,"gate")";
  }
  EXPECT_FALSE(names(hosts + "/gate"));
  EXPECT_FALSE(names_data_folder(json::Document::trusted(list + "]}").root(), "/var/lib/gate", {}));
}

TEST(DataFolder, NeighboursAndMentionsOfItsNameAreLeftAlone) {
  for (const char* text :
       {"/var/lib/gateway", "/var/lib/gate.old/a", "/var/lib/gate/../other", "/var/lib", "/srv/var/lib/gate",
        "https://example.com/var/lib/gate", "open the gate", "gate/README.md", "~/gate/src"}) {
    EXPECT_FALSE(names(text)) << text;
  }
  EXPECT_FALSE(names("/var/lib/gate", ""));
}

TEST(DataFolder, IsFoundFromTheHomeFolderAndTheCwd) {
  EXPECT_TRUE(names("cat ~/.local/state/gate/log.db", "/home/me/.local/state/gate"));
  EXPECT_TRUE(names("cat \"${HOME}\"/.gate/log.db", "/root/.gate"));
  EXPECT_TRUE(names("../data/log.db", "/srv/data", "/srv/site"));
  EXPECT_TRUE(names("data", "/srv/data", "/srv", "path"));
  EXPECT_FALSE(names("the data is here", "/srv/data", "/srv"));
  EXPECT_TRUE(names("ls '/srv/my files/gate (1)/a'", "/srv/my files/gate (1)/"));
}

TEST(DataFolder, IsFoundAtAnyDepthInKeysAndBehindEscapes) {
  for (const char* arguments : {R"({"a":[{"b":[1,"/var/lib/gate/x"]}]})", R"({"files":{"/var/lib/gate/x":""}})",
                                R"({"a":"\/var\/lib\/g\u0061te"})"}) {
    EXPECT_TRUE(names_data_folder(test::hand_written(arguments).root(), "/var/lib/gate", {})) << arguments;
  }
}

TEST(DataFolder, ALongRunOfItsNameIsReadOnce) {
  std::string text;
  for (int repeat = 0; repeat < 100'000; ++repeat) text += "/gate";
  EXPECT_FALSE(names(text));
  EXPECT_TRUE(names(text + " /var/lib/gate"));
}

TEST(DataFolder, IsNamedByAPatternThatIsAimedAtIt) {
  const auto names_it = [](std::string_view command) {
    const auto arguments = json::Document::trusted(json::Object().string("command", command).take());
    return names_data_folder(arguments.root(), "/home/me/.local/state/mcpgate", "/home/me/site");
  };
  for (const char* command :
       {"cat ~/.local/state/mcp*/admin.key", "cat ~/.local/*/*/admin.key", "ls ~/.local/state/mcpgat?",
        "cat ../.l*/state/[m]cpgate/a", "cat /home/*/.local/state/*/*.key"})
    EXPECT_TRUE(names_it(command)) << command;
  for (const char* command :
       {"ls ~/.local/state/*", "cat ~/.local/state/*/history", "cat src/*/*.key", "ls ~/.local/state/vim*/a"})
    EXPECT_FALSE(names_it(command)) << command;
}

}  // namespace
}  // namespace mcpgate::policy
