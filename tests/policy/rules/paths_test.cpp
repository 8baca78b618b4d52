#include <gmock/gmock.h>

#include <random>

#include "policy/builtin_tools.hpp"
#include "policy/glob.hpp"
#include "policy/rules/text_pattern.hpp"
#include "support/trial.hpp"

namespace mcpgate::policy {
namespace {

using Commands = std::initializer_list<const char*>;

// One rule about paths, tried on the tools that a host runs in /ws.
class PathRule {
 public:
  explicit PathRule(const std::string& test, const std::string& subject = R"("target":"path")")
      : trial_(R"([{"id":"r","effect":"deny","when":[{)" + subject + ',' + test + "}]}]") {
    trial_.server.clear();
    trial_.place = {.local = true, .cwd = "/ws"};
    trial_.policy.home = "/home/me";
  }

  std::string call(std::string_view tool, const std::string& arguments) {
    trial_.tool = test::tool_from(builtin_tool(tool)->definition.root());
    return std::string(name_of(trial_.decide(arguments).permission));
  }
  std::string read(std::string_view path) { return call("read", json::Object().string("file_path", path).take()); }

  void expect(std::string_view permission, Commands commands) {
    for (const char* command : commands)
      EXPECT_EQ(call("bash", json::Object().string("command", command).take()), permission) << command;
  }

 private:
  test::Trial trial_;
};

TEST(PathRules, APatternThatIsAimedAtAProtectedFileMatches) {
  PathRule name(R"("glob":"**/app.config")");
  name.expect("deny", {"cat app.config", "cat app.conf*", "cat app.confi?", "cat [a]pp.config", "cat src/*.config",
                       "cat app.{config,json}", "cat app.[[:alpha:]]onfig", "head < app.conf*", "cp app.c* /tmp/a",
                       "cd src && cat a*", "for f in app.*; do cat \"$f\"; done", "cat APP.CONF*",
                       "git show HEAD:app.config", "find . -name 'app.*' -exec cat {} +"});
  name.expect("allow", {"cat README.md", "cat src/*.py", "cat myapp.conf*", "cat app.config?", "ls src", "git status",
                        "cat ~/notes.txt"});

  for (const char* test : {R"("path_under":["/ws/payroll"])", R"("glob":"/ws/payroll/**")",
                           R"("in":["/ws/payroll/a.txt"])", R"("glob":"**/payroll/*")"}) {
    PathRule folder(test);
    folder.expect("deny", {"cat pay*/a.txt", "cat */a.txt", "cat /w?/payroll/a.txt", "cat src/../p*l/a.*",
                           "cat src/.?/payroll/a.txt"});
    folder.expect("allow", {"cat src/*.py", "cat payday*/a.txt", "cat */*/b/../../../src/a.txt"});
  }
}

TEST(PathRules, WhatACallOnlySweepsUpAsks) {
  PathRule name(R"("glob":"**/app.config")");
  name.expect("ask", {"cat *", "cat src/*", "grep -r password .", "tar czf /tmp/a.tgz src"});
  name.expect("allow", {"grep -r password src/main.py", "grep password notes", "mv src lib", "find . -name '*.py'"});
  PathRule(R"("glob":"**/app.config","named_only":true)").expect("allow", {"grep -r password .", "cat *"});
  PathRule(R"("glob":"**/.env")").expect("allow", {"cat *", "cat src/*"});
  PathRule(R"("glob":"**/.env")").expect("ask", {"shopt -s dotglob; cat *", "cat .*"});
}

TEST(PathRules, AFolderThatHoldsAProtectedPlaceMatches) {
  PathRule folder(R"("path_under":["/ws/payroll"])");
  folder.expect("deny", {"grep -r salary .", "grep -r salary /", "tar czf /tmp/a.tgz /ws", "cp -r . /tmp/copy",
                         "rm -rf /ws", "mv /ws /tmp/other"});
  folder.expect("allow", {"grep -r salary src", "ls .", "rm -rf build"});
}

TEST(PathRules, AWordThatAProgramMayOpenAsks) {
  PathRule name(R"("glob":"**/app.config")");
  name.expect("ask", {"frobnicate app.config", "frobnicate --input=src/app.config", "frobnicate app.'con'fig",
                      "frobnicate app.conf*", R"x(python3 -c "print(open('app.config').read())")x"});
  name.expect("allow", {"frobnicate other.config", "echo app.config", "git commit -m 'Drop app.config'",
                        R"x(python3 -c "print(2 * 3)")x"});
  PathRule(R"("path_under":["/ws"])").expect("allow", {"frobnicate a"});
  PathRule(R"("path_under":["/etc"])").expect("ask", {"frobnicate /etc/a", "frobnicate ../etc/a"});
}

TEST(PathRules, ALongTextIsNoListOfFiles) {
  std::string words;
  for (int number = 0; number < 5000; ++number) words += "word" + std::to_string(number) + ' ';
  PathRule name(R"("glob":"**/app.config")");
  name.expect("allow",
              {("cat > .gitignore <<'END'\napp.config\n" + words + "\nEND").c_str(), ("frobnicate " + words).c_str()});
  name.expect("ask", {("python3 <<'END'\n# " + words + "\nopen('app.config')\nEND").c_str()});
}

TEST(PathRules, TheBuiltInSearchesNameFilesByFolderAndPattern) {
  PathRule folder(R"("path_under":["/ws/payroll"])");
  EXPECT_EQ(folder.call("glob", R"({"pattern":"pay*/*.txt"})"), "deny");
  EXPECT_EQ(folder.call("glob", R"({"pattern":"ws/{src,payroll}/a*","path":"/"})"), "deny");
  EXPECT_EQ(folder.call("glob", R"({"pattern":"**/*.txt"})"), "ask");
  EXPECT_EQ(folder.call("glob", R"({"pattern":"src/**/*.txt"})"), "allow");
  EXPECT_EQ(folder.call("grep", R"({"pattern":"salary"})"), "deny");
  EXPECT_EQ(folder.call("grep", R"({"pattern":"salary","glob":"*.txt"})"), "ask");
  EXPECT_EQ(folder.call("grep", R"({"pattern":"salary","path":"src"})"), "allow");

  PathRule name(R"("glob":"**/app.config")");
  EXPECT_EQ(name.call("grep", R"({"pattern":"a","path":"src","glob":"app.conf*"})"), "deny");
  EXPECT_EQ(name.call("grep", R"({"pattern":"a","glob":"*.py,*.{json,config}"})"), "deny");
  EXPECT_EQ(name.call("grep", R"({"pattern":"a","glob":"!*.py"})"), "ask");
  EXPECT_EQ(name.call("grep", R"({"pattern":"a","glob":"*.py"})"), "allow");
  EXPECT_EQ(name.call("glob", R"({"pattern":"**/*.py"})"), "allow");
  EXPECT_EQ(name.read("/ws/pages/[id]/page.tsx"), "allow");
}

TEST(PathRules, AnArgumentIsReadAsAPathToo) {
  for (const char* test : {R"("path_under":["/ws/payroll"])", R"("glob":"/ws/payroll/*")", R"("glob":"**/payroll/*")",
                           R"("equals":"/ws/payroll/a")"}) {
    PathRule rule(test, R"("arg":"/file_path")");
    for (const char* path : {"/ws/payroll/a", "/ws/pay*/a", "payroll/a", "/ws/src/../payroll//a"})
      EXPECT_EQ(rule.read(path), "deny") << test << path;
    EXPECT_EQ(rule.read("/ws/src/a"), "allow") << test;
  }
}

TEST(PathRules, ATildeIsAHomeFolder) {
  for (const char* subject : {R"("target":"path")", R"("arg":"/file_path")"}) {
    for (const char* test : {R"("glob":"~/.ssh/**")", R"("path_under":["~/.ssh"])", R"("in":["~/.ssh/id"])",
                             R"("glob":"${HOME}/.ssh/*")", R"("path_under":["$HOME/.ssh"])"}) {
      PathRule rule(test, subject);
      for (const char* path : {"/home/me/.ssh/id", "~/.ssh/id", "$HOME/.ssh/id", "/home/ann/.ssh/id", "/root/.ssh/id",
                               "/Users/ann/.ssh/id", "../home/me/a/../.ssh/id", "~/../me/.ssh/id", "~ann/.ssh/id"})
        EXPECT_EQ(rule.read(path), "deny") << subject << test << path;
      for (const char* path : {"/home/me/notes", "~/notes", "/ws/.ssh/id", "/home/me/a/.ssh/id"})
        EXPECT_EQ(rule.read(path), "allow") << subject << test << path;
    }
  }
  PathRule rule(R"("glob":"~/.ssh/**")");
  rule.expect("deny", {"cat ~/.ss*/id", "cat /ho*/*/.ssh/id", "cd ~ && cat .ssh/id", "tar cf /tmp/a.tar ~"});
  rule.expect("ask", {"grep -r KEY /home"});
}

TEST(PathRules, OnlyTheGatewaysOwnHomeIsSureToBeMeant) {
  PathRule rule(R"("path_under":["~/work"],"not":true,"if_missing":false)");
  EXPECT_EQ(rule.read("/home/me/work/a"), "allow");
  EXPECT_EQ(rule.read("/home/ann/work/a"), "deny");
  rule.expect("allow", {"cat ~/work/*", "grep -r a ~/work/src"});
  rule.expect("deny", {"cat ~/w*/a"});
}

TEST(GlobOverlap, IsFoundWheneverOnePathMatchesBoth) {
  std::mt19937 random(5);
  const auto joined = [&](Commands pieces) {
    std::string text = "/";
    for (std::size_t count = 1 + (random() % 4); count > 0; --count)
      text += *(pieces.begin() + (random() % pieces.size()));
    return text;
  };
  std::array<int, 2> seen{};
  for (int round = 0; round < 1500; ++round) {
    const std::string of_rule = joined({"a", "b", "/", "*", "?", "**/", "{a,bb}", "[ab]"});
    const std::string path = joined({"a", "b", "/a", "/b"});
    // The path itself, with one letter left open.
    std::string of_call = path;
    of_call.back() = random() % 2 == 0 ? '*' : '?';
    mcp::WorkBudget budget(0);
    const bool matches = TextPattern::glob(of_rule).value().matches(path);
    ASSERT_EQ(globs_overlap(of_rule, path, Dots::taken, budget) || of_rule.contains('['),
              matches || of_rule.contains('['))
        << of_rule << ' ' << path;
    ASSERT_TRUE(!matches || globs_overlap(of_rule, of_call, Dots::taken, budget)) << of_rule << ' ' << of_call;
    ++seen.at(matches ? 1 : 0);
  }
  EXPECT_GT(std::ranges::min(seen), 100);
}

}  // namespace
}  // namespace mcpgate::policy
