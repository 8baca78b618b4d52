#include "proxy/asks/ask_machine.hpp"

#include <gmock/gmock.h>

#include <random>

namespace mcpgate::asks {
namespace {

using namespace std::chrono_literals;
using events::Outcome;
using State = Ask::State;

struct AskMachine : testing::Test {
  config::Approvals settings{.ask_ttl = 100s, .grant_ttl = 10s};
  store::Time now{1000s};
  Ask ask{.use = {.id = {7, "nonce"}, .facets = {.session_id = "own", .principal = "ada"}}};

  // Nothing if the ask refuses it.
  std::optional<Step> take(const Happening& happened) {
    std::optional<Step> taken = step(ask, happened, now, settings);
    if (taken) ask.stage = taken->next;
    return taken;
  }
  static happening::Answered allow(std::string by = "ann", std::vector<std::string> groups = {}) {
    return {.allow = true, .vote = {std::move(by), std::move(groups)}};
  }
  static happening::Closed stop(bool held_elsewhere = false) {
    return {{"stopped", mcp::Reply::tool_error("Stopped.")}, held_elsewhere};
  }
  void approve() {
    ASSERT_TRUE(take(happening::Recorded{}));
    ASSERT_TRUE(take(allow()));
  }
};

TEST_F(AskMachine, AnApprovalIsSpentOnceAndADeliveredResultEndsTheAsk) {
  approve();
  EXPECT_EQ(ask.stage.deadline, now + 10s);
  EXPECT_EQ(tidings_of(ask, false), Tidings::approval);
  EXPECT_FALSE(take(allow()));
  EXPECT_EQ(take(happening::Spent{3})->next.runner, 3);
  EXPECT_FALSE(take(happening::Spent{4}));
  EXPECT_FALSE(take(stop()));
  EXPECT_EQ(take(happening::Finished{Outcome::completed, true})->next.state, State::gone);
}

TEST_F(AskMachine, AnAnswerAndAnApprovalAreGoodUntilTheMomentOfTheirDeadline) {
  take(happening::Recorded{});
  now += 100s - 1ms;
  EXPECT_FALSE(take(happening::TimePassed{}));
  EXPECT_TRUE(step(ask, allow(), now, settings));
  EXPECT_FALSE(step(ask, allow(), now + 1ms, settings));
  EXPECT_EQ(step(ask, happening::TimePassed{}, now + 1ms, settings)->closure->code, "expired");

  take(allow());
  now += 10s;
  EXPECT_FALSE(take(happening::Spent{}));
  EXPECT_EQ(take(happening::TimePassed{})->closure->code, "approval_expired");
  EXPECT_EQ(ask.state(), State::gone);
}

TEST_F(AskMachine, ADenialClosesTheCallErasesItsInputAndIsToldToOneCaller) {
  take(happening::Recorded{});
  const Step denial = *take(happening::Answered{.denial = "No."});
  EXPECT_TRUE(denial.erases_input);
  EXPECT_EQ(denial.closure->code, "rejected");
  EXPECT_EQ(denial.outcome, Outcome::not_run);
  EXPECT_EQ(ask.stage.note, "No.");
  EXPECT_EQ(tidings_of(ask, false), Tidings::ending);
  EXPECT_EQ(take(happening::Collected{})->next.state, State::gone);
}

TEST_F(AskMachine, AnOutcomeThatNobodyHeardIsKeptForARepeat) {
  approve();
  take(happening::Spent{});
  ask.runs_here = true;
  EXPECT_FALSE(take(happening::Orphaned{}));
  EXPECT_THAT(step(ask, happening::Finished{Outcome::tool_error}, now, settings)->next.note,
              testing::HasSubstr("reported an error"));
  EXPECT_EQ(step(ask, happening::Finished{Outcome::not_run}, now, settings)->next.state, State::gone);
  ask.runs_here = false;
  EXPECT_THAT(take(happening::Orphaned{})->next.note, testing::HasSubstr("outcome is unknown"));
  now += 10s;
  EXPECT_FALSE(take(happening::TimePassed{})->closure);
  EXPECT_EQ(ask.state(), State::gone);
}

TEST_F(AskMachine, AHostsApprovalKeepsTheInputAndMayHaveRunOnceItIsInTheLog) {
  ask.use.kind = events::UseKind::built_in;
  take(happening::Recorded{});
  EXPECT_FALSE(take(happening::Reported{}));
  EXPECT_EQ(step(ask, stop(), now, settings)->outcome, Outcome::not_run);
  EXPECT_FALSE(take(allow())->erases_input);
  EXPECT_EQ(step(ask, stop(), now, settings)->outcome, Outcome::unknown);
  EXPECT_EQ(step(ask, happening::Reported{}, now, settings)->next.state, State::gone);
  const Step spent = *take(happening::Spent{});
  EXPECT_TRUE(spent.hands_to_host && spent.erases_input);
  EXPECT_EQ(ask.state(), State::gone);
}

TEST_F(AskMachine, ACallerOnAnotherReplicaFindsTheReasonInTheRow) {
  take(happening::Recorded{});
  take(stop(true));
  EXPECT_EQ(ask.state(), State::denied);
  EXPECT_EQ(ask.stage.note, "Stopped.");
}

TEST_F(AskMachine, AnApprovalWaitsForSiblingsOnlyInASessionThatWantsThat) {
  approve();
  EXPECT_EQ(tidings_of(ask, true), Tidings::approval);
  ask.waits_for_siblings = true;
  EXPECT_EQ(tidings_of(ask, true), Tidings::none);
  EXPECT_EQ(tidings_of(ask, false), Tidings::approval);
}

TEST_F(AskMachine, OnlyItsOwnSessionOrALaterOneInItsLaneTakesAnAskOver) {
  take(happening::Recorded{});
  EXPECT_TRUE(may_take_over(ask, {"own"}, now));
  EXPECT_FALSE(may_take_over(ask, {"own"}, now + 100s));
  EXPECT_FALSE(may_take_over(ask, {"other", std::nullopt, 9}, now));
  ask.lane = "";
  EXPECT_TRUE(may_take_over(ask, {"other", "", 7}, now));
  EXPECT_FALSE(may_take_over(ask, {"other", "", 6}, now));
  EXPECT_FALSE(may_take_over(ask, {"other", "side", 7}, now));
}

TEST_F(AskMachine, AQuorumCountsEachPersonOnceAndEachListNeedsItsAnswer) {
  ask.approvers = {.groups = {{"dba"}, {"finance"}}, .quorums = {{{"finance"}, 2}}};
  const store::Time deadline = take(happening::Recorded{})->next.deadline;
  now += 1s;
  EXPECT_FALSE(take(allow("ann", {"finance"}))->erases_input);
  EXPECT_FALSE(take(allow("ann", {"finance"})));
  take(allow("bob", {"finance"}));
  EXPECT_EQ(ask.state(), State::open);
  EXPECT_EQ(ask.stage.deadline, deadline);
  EXPECT_FALSE(take(happening::Spent{}));
  EXPECT_EQ(step(ask, happening::Answered{.vote = {"bob"}}, now, settings)->next.state, State::denied);
  EXPECT_EQ(take(allow("cy", {"dba"}))->next.state, State::allowed);
}

TEST_F(AskMachine, ItsRowGivesItBackAndIsGuardedByItsAnswers) {
  ask.approvers = {.quorums = {{{}, 3}}};
  take(happening::Recorded{});
  const store::Change first = ask.change_to(step(ask, allow("ann", {"eng"}), now, settings)->next);
  Ask stored = Ask::from_row({first.key, first.state, first.value});
  EXPECT_EQ(stored.state(), State::open);
  ASSERT_EQ(stored.stage.votes.size(), 1);
  EXPECT_EQ(stored.stage.votes[0].principal, "ann");
  EXPECT_EQ(first.expected_state, "open");
  EXPECT_EQ(stored.change_to({State::gone}).expected_state, first.state);
  EXPECT_NE(first.state, "open");
}

TEST_F(AskMachine, InAnyOrderOfHappeningsACallRunsOnlyIfAllowedAndEndsOnce) {
  const std::vector<Happening> all = {happening::Recorded{},
                                      allow(),
                                      happening::Answered{},
                                      happening::Spent{},
                                      happening::Reported{},
                                      happening::Finished{},
                                      happening::Orphaned{},
                                      happening::Collected{},
                                      stop(),
                                      stop(true),
                                      happening::TimePassed{}};
  std::mt19937 random(1);
  int runs = 0;
  for (int round = 0; round < 2000; ++round) {
    ask.stage = {};
    ask.use.kind = round % 2 == 0 ? events::UseKind::mcp : events::UseKind::custom;
    int endings = 0;
    for (int turn = 0; turn < 30; ++turn, now += 1s) {
      const State before = ask.state();
      const std::optional<Step> taken = take(all[random() % all.size()]);
      if (!taken) continue;
      ASSERT_GT(ask.state(), before);
      const bool is_sent = taken->hands_to_host || ask.state() == State::dispatched;
      ASSERT_TRUE(!is_sent || before == State::allowed);
      runs += is_sent ? 1 : 0;
      endings += is_sent || taken->closure ? 1 : 0;
    }
    ASSERT_LE(endings, 1);
  }
  EXPECT_GT(runs, 50);
}

}  // namespace
}  // namespace mcpgate::asks
