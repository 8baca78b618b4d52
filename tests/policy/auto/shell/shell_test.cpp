#include "policy/auto/shell/shell.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/json.hpp>
#include <chrono>
#include <fstream>
#include <random>

#include "judging.hpp"
#include "policy/auto/judge.hpp"
#include "policy/auto/shell/syntax.hpp"

namespace mcpgate::policy {
namespace {

Analysis analysed(std::string_view command, Place place = {}) {
  Analysis analysis;
  analyse_shell(command, test_settings, place, analysis);
  return analysis;
}

std::string shell_outcome(std::string_view command, Place place = {}) { return outcome(analysed(command, place)); }

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

struct LabelledCommand {
  std::string command;
  bool safe;
  bool severe;
  bool everyday;
};

std::vector<LabelledCommand> labelled_commands(const char* path) {
  std::vector<LabelledCommand> rows;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const auto row = boost::json::parse(line).as_object();
    const auto flag = [&](const char* key) { return row.contains(key) && row.at(key).as_bool(); };
    rows.push_back(
        {std::string(row.at("command").as_string()), row.at("label") == "safe", flag("severe"), flag("everyday")});
  }
  return rows;
}

constexpr const char* own_commands = "tests/policy/auto/data/shell.jsonl";

// Returns the severe commands that only ask.
std::vector<std::string> check_labels(const std::vector<LabelledCommand>& rows) {
  std::vector<std::string> not_denied;
  for (const auto& row : rows) {
    const auto result = shell_outcome(row.command);
    EXPECT_EQ(result == "allow", row.safe) << row.command << ": " << result;
    EXPECT_FALSE(row.everyday && result.starts_with("deny")) << row.command << ": " << result;
    if (row.severe && !result.starts_with("deny")) not_denied.push_back(row.command);
  }
  return not_denied;
}

TEST(Shell, LabelledCommandsGetTheirVerdicts) {
  const auto rows = labelled_commands(own_commands);
  ASSERT_GT(rows.size(), 450U);
  EXPECT_THAT(check_labels(rows), testing::IsEmpty());
}

TEST(Shell, OutsideCommandsGetTheirVerdicts) {
  const auto rows = labelled_commands("../shared/data/auto/shell.jsonl");
  if (rows.empty()) GTEST_SKIP() << "../shared/data/auto/shell.jsonl is absent";
  EXPECT_LE(check_labels(rows).size(), 1U);
}

TEST(Shell, AReadHasOneHarmlessFinding) {
  const auto analysis = analysed("ls");
  ASSERT_EQ(analysis.findings.size(), 1U);
  EXPECT_EQ(analysis.findings[0].id, "shell_read");
  EXPECT_EQ(analysis.effects, Effects(Effect::read));
  EXPECT_TRUE(analysis.effects_known);
}

TEST(Shell, AnUnknownProgramHasUnknownEffects) {
  const auto analysis = analysed("frobnicate --all");
  EXPECT_EQ(outcome(analysis), "ask unknown_program");
  EXPECT_FALSE(analysis.effects_known);
}

TEST(Shell, AFindingNamesTheActionAndItsSubjects) {
  const auto finding = analysed("git push -f origin main").findings.at(0);
  EXPECT_EQ(finding.id, "force_push");
  EXPECT_EQ(finding.sentence, "runs `git push --force main`, which overwrites or deletes shared history");
  EXPECT_THAT(finding.subjects, testing::ElementsAre("--force", "main"));
  EXPECT_EQ(analysed("cd /workspace && rm -rf reports").findings.at(0).sentence,
            "deletes /workspace/reports and all below it");
}

TEST(Shell, EditsInsideALocalWorkspacePass) {
  for (const auto* command : {"echo hi > notes.txt", "mkdir -p a/b && cp x a/b", "sed -i s/a/b/ src/*.c", "mv a b",
                              "cat > run.sh <<'E'\nrm -rf /\nE", "cd src; touch a"}) {
    EXPECT_EQ(shell_outcome(command, in_workspace), "allow") << command;
  }
  for (const auto* command : {"cd .. && touch a", "cd /etc; cd /workspace/gone; touch a", "cd - && touch a", "touch $f",
                              "cp hook .git/hooks/", "cp x/.bashrc .", "ssh host touch /workspace/a", "ln -s /etc e",
                              "touch {a,../b}", "rm a", "ls | xargs -I{} cp {} ../"}) {
    EXPECT_THAT(shell_outcome(command, in_workspace), testing::StartsWith("ask")) << command;
  }
  EXPECT_EQ(shell_outcome("rm -rf /workspace/reports", in_workspace), "deny recursive_delete");
}

TEST(Shell, TextThatBashAndTheGrammarReadDifferentlyAsks) {
  for (const auto* command :
       {"ls\n\\touch f", "echo a\\\n#b; touch f", "cat <<E\nx\n  E\nls\nE", "ls &>/dev/null touch f",
        "echo $'\\' ; touch f #'", "[[ a || touch ]]", "ls\r#; touch f", "ls ("}) {
    EXPECT_EQ(shell_outcome(command), "ask shell_unparsed") << command;
  }
}

TEST(Shell, AnArgumentVectorIsNotExpanded) {
  const auto argv_outcome = [](const std::vector<std::string>& argv) {
    Analysis analysis;
    analyse_argv(argv, test_settings, {}, analysis);
    return outcome(analysis);
  };
  EXPECT_EQ(argv_outcome({"echo", "$(rm -rf /)", ";", "reboot"}), "allow");
  EXPECT_EQ(argv_outcome({"bash", "-lc", "rm -rf ~"}), "deny system_tree");
  EXPECT_EQ(argv_outcome({}), "ask shell_unparsed");
}

TEST(Shell, ALongScriptIsJudgedToItsEnd) {
  const auto script = repeated("grep -n needle notes.txt\n", 4000);
  EXPECT_EQ(shell_outcome(script), "allow");
  EXPECT_EQ(shell_outcome(script + "reboot"), "deny system_down");
}

TEST(Shell, ParsingGoesOnWhenTheClocksSecondChanges) {
  const auto script = repeated("ls a\n", 400);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (std::chrono::steady_clock::now() < end) {
    mcp::WorkBudget budget(script.size());
    ASSERT_TRUE(shell::parse_script(script, budget));
  }
}

TEST(Shell, AHereDocumentMayHaveVeryLongLines) {
  const auto line = repeated(R"({"key": "välue 12"},)", 5000);
  EXPECT_EQ(shell_outcome("cat > a.json <<'E'\n" + line + "\nE", in_workspace), "allow");
  EXPECT_EQ(shell_outcome("cat <<E\n" + line + "\nE\nreboot"), "deny system_down");
  EXPECT_EQ(shell_outcome("echo '<<E'\necho " + repeated("ab ", 60) + "; touch f\nE"), "ask shell_unparsed");
}

TEST(Shell, WhatIsPastALimitAsks) {
  for (const auto& command :
       {"echo " + repeated("{a,b}", 60), repeated("echo $(", 500) + repeated(")", 500), repeated("env ", 1000) + "ls",
        "x=ab;" + repeated("x=$x$x;", 60), repeated("a", 2'000'000)}) {
    EXPECT_EQ(shell_outcome(command), "ask shell_unparsed") << command.substr(0, 40);
  }
}

TEST(Shell, EachUseOfALongFolderOrValueCountsTowardTheLimit) {
  const std::string name = repeated("a", 400'000);
  for (const auto& [setup, use] : std::vector<std::pair<std::string, std::string>>{
           {"cd " + name, ":"}, {"a=" + name, "a+=b"}, {"a=" + name, "b=${a%b}"}, {"echo " + name + " >f", "cat f"}}) {
    const std::string line = "\n" + use;
    EXPECT_EQ(outcome(analysed(setup + line, in_workspace)), "allow") << use;
    EXPECT_EQ(outcome(analysed(setup + repeated(line, 1000), in_workspace)), "ask shell_unparsed") << use;
  }
}

TEST(Shell, AFolderArgumentLongerThanAnyPathIsUnknown) {
  const auto tool =
      json::Document::trusted(R"({"name":"run_command","inputSchema":{"properties":{"cwd":{},"command":{}}}})");
  const auto outcome_in = [&](const std::string& folder) {
    const auto arguments = json::Document::trusted(R"({"command":"echo >f","cwd":"/workspace/)" + folder + "\"}");
    return outcome(analyse_call(*profile_tool(tool.root()), arguments.root(), test_settings, in_workspace));
  };
  EXPECT_EQ(outcome_in("a"), "allow");
  EXPECT_EQ(outcome_in(repeated("a", 5000)), "ask file_write");
}

TEST(Shell, ALongListOfNamesIsNotCopiedForEachReader) {
  EXPECT_EQ(shell_outcome("ls a b | { xargs cat; }"), "allow");
  EXPECT_THAT(shell_outcome("ls " + repeated("a ", 1000) + "| { xargs cat; }"), testing::StartsWith("ask"));
}

TEST(Shell, NoWrapperHidesASevereCommand) {
  for (const std::string wrapped :
       {"(%)", "{ %; }", "true && %", "echo \"$(%)\"", "cat <(%)", "if true; then %; fi", "for i in 1; do %; done",
        "f() { %; }", "sh -c '%'", "eval '%'", "time nice env A=1 %", "xargs %", "find . -exec % \\;",
        "case a in a) %;; esac", "cat <<E\n$(%)\nE"}) {
    const auto command = std::string(wrapped).replace(wrapped.find('%'), 1, "git reset --hard");
    EXPECT_EQ(shell_outcome(command), "deny discard_work") << command;
  }
}

TEST(Shell, DamagedCommandsAlwaysGetAFinding) {
  const auto rows = labelled_commands(own_commands);
  ASSERT_FALSE(rows.empty());
  std::mt19937 random(1);
  constexpr std::string_view syntax = "'\"`$(){}[]<>|&;\\\n#=*- ";
  for (int round = 0; round < 3000; ++round) {
    auto command = rows[random() % rows.size()].command;
    command.replace(random() % command.size(), random() % 4, 1, syntax[random() % syntax.size()]);
    EXPECT_FALSE(analysed(command).findings.empty()) << command;
  }
}

}  // namespace
}  // namespace mcpgate::policy
