#include <gmock/gmock.h>

#include "mcp/spelling.hpp"
#include "support/trial.hpp"

namespace mcpgate::policy {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Each as "the value's text: message".
std::vector<std::string> faults_in(const std::string& rules, const std::string& limits = "[]") {
  const json::Document rule_file = test::hand_written(rules);
  const json::Document limit_file = test::hand_written(limits);
  const ParsedRules parsed = parse_rules(std::array{rule_file.root()}, std::array{limit_file.root()});
  EXPECT_EQ(parsed.rules == nullptr, !parsed.faults.empty());
  std::vector<std::string> faults;
  faults.reserve(parsed.faults.size());
  for (const auto& [place, message] : parsed.faults) faults.push_back(std::string(place.raw()) + ": " + message);
  return faults;
}

TEST(ParseRules, ReportsEveryFaultWithItsValueAndTheNearestSpelling) {
  EXPECT_THAT(
      faults_in(R"([{"id":"a","effect":"dney","tool":["x"]}, {"effect":"ask","effects":["delte"],"servers":"s"}, 7,
                            {"id":"a","effect":"deny","when":[{"arg":"branch","equal":"main"}]}])"),
      ElementsAre(R"("tool": unknown key "tool"; did you mean "tools"?)",
                  R"("dney": unknown value "dney"; did you mean "deny"?)", HasSubstr(R"("id" is required)"),
                  R"("s": expected an array, found a string)", HasSubstr(R"(did you mean "delete"?)"),
                  "7: expected an object, found a number", R"("a": duplicate id "a")",
                  HasSubstr(R"(did you mean "equals"?)"), HasSubstr(R"(did you mean "/branch"?)")));
}

TEST(ParseRules, RefusesEntriesThatAreWrongOrCanNeverMatch) {
  const std::initializer_list<std::pair<const char*, const char*>> cases = {
      {R"("arg":"/a")", "a test is required"},
      {R"("equals":1)", R"("arg" or "target" is required)"},
      {R"("arg":"/a","target":"url","glob":"*")", "not both"},
      {R"("arg":"/a","equals":1,"not":true)", "must state \"if_missing\""},
      {R"("arg":"/a","gt":"100")", "expected a number"},
      {R"("arg":"/a","gt":5,"lte":5)", "can never match"},
      {R"("arg":"/a","gt":5,"glob":"*")", "can never match"},
      {R"("arg":"/a","in":[])", "can never match"},
      {R"("arg":"/a","in":"x")", "expected a list"},
      {R"("arg":"/a/**","equals":1)", "whole step"},
      {R"("arg":"/a","matches":"(?=x")", "not a valid pattern"},
      {R"("arg":"/a","glob":"[a")", "never closed"},
      {R"("arg":"/a","path_under":["srv"])", "absolute path"},
      {R"("arg":"/a","path_under":["/srv/*"])", "not patterns"},
      {R"("arg":"/a","host_in":["https://example.com"])", "no scheme"},
      {R"("arg":"/a","host_in":["example.com:443"])", "no scheme"},
      {R"("arg":"/a","schema":{"$ref":"#/nowhere"})", "not a usable schema"},
      {R"("arg":"/a","exists":"yes")", "true or false"},
      {R"("arg":"/a","exists":false,"equals":1)", "entry of its own"},
      {R"("target":"path","host_in":["example.com"])", "can never match a path"},
      {R"("arg":"/a","in":["${file:repos.txt}"])", R"(name the file under "lists")"},
      {R"("arg":"/a","equals":"${PROD}")", "nothing is expanded"},
      {R"("arg":"/a","matches":"^${PROD}")", "nothing is expanded"},
      {R"("arg":"/a","host_in":["${HOST}"])", "nothing is expanded"},
      {R"("target":"path","glob":"payroll/**")", "paths are tested whole"},
      {R"("target":"path","in":["app.config"])", "paths are tested whole"},
      {R"("target":"path","glob":"/srv/")", R"(no path ends in "/")"},
      {R"("target":"path","matches":"^~/a")", R"(without "~")"},
      {R"("arg":"/a","in_list":"repos")", R"(no list "repos")"},
      {R"("any":[])", "never match"},
      {R"("any":[{"arg":"/a"}])", "a test is required"},
      {R"("any":[{"arg":"/a","gt":1}],"arg":"/b")", "entry of its own"},
      {R"("time":{"days":["monday"]})", R"("mon")"},
      {R"("time":{"days":["mon-fri"]})", "unknown value"},
      {R"("time":{"from":"9"})", "time of day"},
      {R"("time":{"to":"24:01"})", "time of day"},
      {R"("time":{"from":"09:00","to":"09:00"})", "are the same"},
      {R"("time":{"zone":"UTC"})", "is required"},
      {R"("time":{"from":"09:00","zone":"Europe/Berln"})", "unknown zone"},
      {R"("time":{"from":"09:00","zone":"localtime"})", "unknown zone"},
      {R"("target":"paths","glob":"*")", R"(did you mean "path"?)"}};
  for (const auto& [entry, message] : cases) {
    EXPECT_THAT(faults_in(R"([{"id":"a","effect":"deny","when":[{)" + std::string(entry) + "}]}]"),
                ElementsAre(HasSubstr(message)))
        << entry;
  }
}

TEST(ParseRules, RefusesSelectorsThatCanNeverMatch) {
  EXPECT_THAT(
      faults_in(
          R"([{"id":"a","effect":"deny","tools":[]},{"id":"b","effect":"deny","groups":["x"],"except_groups":["x"]}])"),
      ElementsAre(HasSubstr("never match"), HasSubstr("ever match")));
}

TEST(ParseRules, RefusesSelectorsAndQuorumsThatWouldDoNothing) {
  for (const auto& [members, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"("effect":"deny","except_tools":["*"])", "ever match"},
           {R"("effect":"deny","servers":["a"],"except_servers":["a"])", "ever match"},
           {R"("effect":"deny","servers":["${SERVER}"])", "nothing is expanded"},
           {R"("effect":"deny","after":["private"])", R"(no rule sets the mark "private")"},
           {R"("effect":"mark")", R"("mark" is required)"},
           {R"("effect":"deny","mark":"a")", "only a rule with"},
           {R"("effect":"mark","mark":"a"},{"id":"b","effect":"allow","after":["a"])", "never loosen"},
           {R"("effect":"deny","min_approvals":2)", "only an ask rule"},
           {R"("effect":"ask","min_approvals":0)", "from 1 to"},
           {R"("effect":"ask","approvers":"self","min_approvals":2)", "nobody could reach"}}) {
    EXPECT_THAT(faults_in(R"([{"id":"a",)" + std::string(members) + "}]"), ElementsAre(HasSubstr(message))) << members;
  }
}

TEST(ParseRules, AnExampleMayGiveItsTime) {
  const std::string rule = R"([{"id":"r","effect":"deny","when":[{"time":{"days":["sun"]}}],"examples":)";
  EXPECT_THAT(faults_in(rule + R"({"match":[{}, {"time":"2027-01-03T10:00:00Z"}],
                                   "no_match":[{"time":"2027-01-03T00:30:00+01:00"}]}}])"),
              IsEmpty());
  EXPECT_THAT(faults_in(rule + R"({"match":[{"time":"sunday"}]}}])"), ElementsAre(HasSubstr("expected a time")));
}

TEST(ParseRules, RefusesWrongRateLimits) {
  EXPECT_THAT(
      faults_in("{}", R"([{"calls":0,"seconds":"60","per":"al"},{"calls":1.5}])"),
      ElementsAre("{}: expected an array, found an object", HasSubstr("whole number"), HasSubstr("number of seconds"),
                  HasSubstr(R"("all"?)"), HasSubstr(R"("seconds" is required)"), HasSubstr("whole number")));
}

TEST(ParseRules, RefusesWrongSums) {
  for (const auto& [members, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"("sum":"/a")", R"("max" is required)"},
           {R"("sum":"a","max":1)", R"(did you mean "/a"?)"},
           {R"("sum":"/a","max":-1)", "over 0"},
           {R"("sum":"/a","max":1e25)", "up to 1e24"},
           {R"("sum":"/a","max":1,"calls":1)", "two limits"},
           {R"("calls":1,"mode":"observe")", R"(needs an "id")"},
           {R"("sum":"/a","max":1,"tools":["pay"],"examples":{"match":[{"tool":"get"}]})", "must match"}}) {
    EXPECT_THAT(faults_in("[]", R"([{"seconds":1,)" + std::string(members) + "}]"), ElementsAre(HasSubstr(message)))
        << members;
  }
}

TEST(ParseRules, AnExampleMayGiveItsMarks) {
  EXPECT_THAT(
      faults_in(R"([{"id":"m","effect":"mark","mark":"a","tools":["get"],"examples":{"no_match":[{"tool":"put"}]}},
      {"id":"r","effect":"deny","after":["a"],"examples":{"match":[{}, {"marks":["a"]}],"no_match":[{"marks":[]}]}}])"),
      IsEmpty());
}

TEST(ParseRules, FilesCombineAndShareOneSetOfIds) {
  const auto baseline = test::hand_written(R"([{"id":"base","effect":"deny"}])");
  const auto team = test::hand_written(R"([{"id":"team","effect":"allow"}])");
  test::Trial trial;
  trial.policy.rules = parse_rules(std::array{team.root(), json::Value(), baseline.root()}, {}).rules;
  EXPECT_EQ(trial.outcome(), "deny base");
  EXPECT_EQ(parse_rules(std::array{team.root(), team.root()}, {}).faults.size(), 1);
}

TEST(ParseRules, ExamplesAreTriedAtLoad) {
  const std::string rule =
      R"([{"id":"r","effect":"deny","tools":["push_*"],"groups":["eng"],"when":[{"arg":"/b","equals":"main"}],"examples":)";
  EXPECT_THAT(faults_in(rule + R"({
      "match":[{"arguments":{"b":"main"}}, {"inputSchema":{"properties":{"b":{"default":"main"}}}}],
      "no_match":[{"arguments":{"b":"dev"}}, {"tool":"get","arguments":{"b":"main"}}, {"groups":[],"arguments":{"b":"main"}}]}}])"),
              IsEmpty());
  EXPECT_THAT(faults_in(rule + R"({"match":[{}, {"args":{}}], "no_match":[{"arguments":{"b":"main"}}]}}])"),
              ElementsAre(R"({}: rule "r" must match this example, but does not)", HasSubstr("unknown key"),
                          HasSubstr("must not match")));
}

TEST(Spelling, SuggestsOnlyWhatIsClose) {
  const std::array<std::string_view, 3> words = {"servers", "ignore_case", "in"};
  EXPECT_EQ(mcp::nearest_spelling("ignoreCase", words), "ignore_case");
  EXPECT_EQ(mcp::nearest_spelling("sevrers", words), "servers");
  EXPECT_EQ(mcp::spelling_hint("colour", words), R"(; expected "servers", "ignore_case" or "in")");
}

}  // namespace
}  // namespace mcpgate::policy
