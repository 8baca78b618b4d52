#include <gmock/gmock.h>

#include "policy/rules/rate_limits.hpp"
#include "support/trial.hpp"

namespace mcpgate::policy {
namespace {

TEST(Decide, TakesItsStepsInOrder) {
  test::Trial trial(R"([{"id":"d","effect":"deny","when":[{"arg":"/deny","exists":true}]},
                        {"id":"a","effect":"ask","when":[{"arg":"/ask","exists":true}]}])",
                    R"([{"calls":1,"seconds":9}])");
  RateCounters counters;
  trial.counters = &counters;
  EXPECT_EQ(trial.outcome(), "allow");
  const std::array stops = {Stop{.server = "other"}, Stop{.principal = "ci"}};
  trial.live.stops = stops;
  trial.tool = test::tool_named("push_files", R"({"properties":{"n":{"type":"number"}}})");
  trial.policy.automatic.data_folder = "/var/lib/gate";
  trial.pin = PinStatus::changed;
  trial.setting.enabled = false;

  const auto everything = test::hand_written(R"({"n":"x","deny":1,"ask":"/var/lib/gate"})");
  Call unknown = trial.call(everything.root());
  unknown.tool = nullptr;
  EXPECT_EQ(decide(trial.policy, unknown, trial.live).reason.code, "unknown_tool");
  EXPECT_EQ(trial.outcome(std::string(everything.text())), "deny tool_disabled");
  trial.setting.enabled = true;
  EXPECT_EQ(trial.outcome(std::string(everything.text())), "deny invalid_arguments");
  EXPECT_EQ(trial.outcome(R"({"deny":1,"ask":"/var/lib/gate"})"), "deny stopped");
  trial.live.stops = std::span(stops).first(1);
  EXPECT_EQ(trial.outcome(R"({"deny":1,"ask":"/var/lib/gate"})"), "deny d");
  EXPECT_EQ(trial.outcome(R"({"ask":"/var/lib/gate"})"), "deny rate_limited");
  trial.counters = nullptr;
  EXPECT_EQ(trial.outcome(R"({"ask":"/var/lib/gate"})"), "deny protected");
  EXPECT_EQ(trial.outcome(R"({"ask":1})"), "ask a");
  EXPECT_EQ(trial.outcome(), "ask definition_changed");
}

TEST(Decide, ARefusalHasNoEvaluationAndTellsTheAgentWhy) {
  const Decision decision = test::Trial(R"([{"id":"d","effect":"deny","message":"Open a pull request."}])").decide();
  EXPECT_EQ(evaluation_json(decision), "");
  EXPECT_EQ(reason_json(decision.reason), R"({"code":"rule","rule":"d","message":"Open a pull request."})");
  EXPECT_EQ(denial_text(decision, "push_files"), "Permission to use push_files has been denied. Open a pull request.");
}

TEST(Decide, ArgumentsMustBeAnObjectThatFitsTheSchema) {
  test::Trial trial;
  trial.tool = test::tool_named("push_files", R"({"properties":{"branch":{"type":"string"}}})");
  for (const char* arguments : {"[]", "null", R"("x")", R"({"Branch":"main"})"}) {
    EXPECT_EQ(trial.outcome(arguments), "deny invalid_arguments") << arguments;
  }
  EXPECT_THAT(trial.decide(R"({"branch":1})").reason.message, testing::HasSubstr("/branch"));
}

TEST(Decide, TheDataFolderIsProtectedUnderEveryPolicy) {
  test::Trial trial;
  trial.policy = {.automatic = {.data_folder = "/var/lib/gate"}};
  for (const auto policy :
       {PermissionPolicy::always_allow, PermissionPolicy::always_ask, PermissionPolicy::automatic}) {
    trial.setting.policy = policy;
    EXPECT_EQ(trial.outcome(R"({"path":"/var/lib/gate/admin.key"})"), "deny protected");
    EXPECT_NE(trial.decide(R"({"path":"/srv/a"})").permission, Permission::deny);
  }
}

TEST(Decide, AskRulesAndPinsNeedAPersonAndPlainAsksDoNot) {
  test::Trial trial;
  trial.pin = PinStatus::added;
  EXPECT_EQ(trial.outcome(), "ask new_tool");
  EXPECT_EQ(trial.decide().evaluation, PermissionPolicy::always_ask);
  trial.setting.policy = PermissionPolicy::always_ask;
  EXPECT_TRUE(trial.decide().needs_person);
  trial.setting.named = true;
  EXPECT_EQ(trial.outcome(), "ask");
  EXPECT_FALSE(trial.decide().needs_person);
  trial.pin = PinStatus::changed;
  EXPECT_TRUE(trial.decide().needs_person);
}

// `count` strings of `size` letters each, under "texts".
std::string many_texts(std::size_t count, std::size_t size) {
  return json::Object().raw("texts", json::string_array(std::vector(count, std::string(size, 'a')))).take();
}

TEST(Decide, OneBudgetCoversAllTheStringsOfACall) {
  test::Trial trial;
  trial.tool = test::tool_named("t", R"({"properties":{"texts":{"items":{"not":{"pattern":"[ab]*a[ab]{200}c"}}}}})");
  EXPECT_EQ(trial.outcome(many_texts(1, 1000)), "allow");
  EXPECT_EQ(trial.outcome(many_texts(20, 1000)), "deny invalid_arguments");
  EXPECT_THAT(trial.decide(many_texts(20, 1000)).reason.message, testing::HasSubstr("could not be checked"));
}

TEST(Decide, ARuleThatTheBudgetDoesNotCoverApplies) {
  const test::Trial trial(R"([{"id":"d","effect":"deny","when":[{"arg":"/texts/*","matches":"[ab]*a[ab]{40}c"}]}])");
  EXPECT_EQ(trial.outcome(many_texts(1, 1 << 20)), "allow");
  EXPECT_EQ(trial.outcome(many_texts(12, 1 << 20)), "deny d");
}

TEST(Decide, ASpentBudgetNeverAllows) {
  const test::Trial trial(
      R"([{"id":"o","effect":"deny","mode":"observe","when":[{"arg":"/texts/*","schema":{"pattern":"^(?=a)(a+)+b"}}]},
          {"id":"p","effect":"ask","when":[{"arg":"/none","exists":true}]}])");
  EXPECT_EQ(trial.outcome(many_texts(1, 100)), "ask too_complex");
}

TEST(Decide, ManyOrdinaryRulesFitTheBudget) {
  json::Array rules;
  for (int number = 0; number < 100; ++number) {
    rules.raw(json::Object()
                  .string("id", std::to_string(number))
                  .merge(R"({"effect":"deny","when":[{"arg":"/texts/*","matches":"key_[a-z0-9]{36}"}]})")
                  .take());
  }
  EXPECT_EQ(test::Trial(rules.take()).outcome(many_texts(1, 100'000)), "allow");
}

TEST(CompileTool, WithholdsAToolThatCannotBeChecked) {
  for (const char* definition :
       {R"({"inputSchema":{}})", R"({"name":"a","inputSchema":[1]})",
        R"({"name":"a","inputSchema":{"$ref":"#/nowhere"}})",
        R"({"name":"a","inputSchema":{"properties":{"b":{"type":"string","x-mcp-header":"no spaces"}}}})"}) {
    EXPECT_FALSE(compile_tool(test::hand_written(definition).root())) << definition;
  }
}

}  // namespace
}  // namespace mcpgate::policy
