#include <gtest/gtest.h>

#include <functional>
#include <ranges>

#include "proxy/history/history.hpp"
#include "support/call_log.hpp"
#include "support/store_fixture.hpp"

namespace mcpgate::history {
namespace {

using Call = test::CallLog::Call;
using Found = std::vector<std::pair<store::Seq, std::string>>;

struct Case {
  CallQuery query;
  std::function<bool(const Call&)> holds;
};

class CallsOfALongLog : public test::StoreFixture {
 protected:
  void grow(store::Seq count) {
    fill(count, [&](store::Seq seq) { return log.event_at(seq); });
  }

  Found expected(const Case& wanted) const {
    Found found;
    for (const Call& call : log.calls | std::views::values) {
      if (wanted.holds(call)) found.emplace_back(call.seq, call.status);
    }
    if (wanted.query.log.descending) std::ranges::reverse(found);
    return found;
  }

  static Found all_pages(CallQuery query, const std::function<CallPage(const CallQuery&)>& read) {
    Found found;
    for (bool more = true; more;) {
      const store::Page page = read(query).rows;
      for (const store::Event& row : page.events) found.emplace_back(row.seq, parse_event(row.json)["status"].string());
      (query.log.descending ? query.log.before : query.log.after) = page.read_to;
      more = page.more;
    }
    return found;
  }

  // With no leads, so that the sketches must do the work.
  Found searched(const CallQuery& query) {
    return all_pages(query, [&](const CallQuery& next) {
      CallSearch search(next, {}, store().head(), sketches);
      std::optional<CallPage> page;
      EXPECT_TRUE(wait(store().work(
          [&](store::Connection& connection) { return (page = search.advance(connection)).has_value(); })));
      return page.value();
    });
  }

  [[nodiscard]] std::vector<Case> cases() const {
    const std::string path = log.calls.lower_bound(3000)->second.path;
    std::vector<Case> all = {
        {{.log = {.facets = {.tool = "tool7"}}}, [](const Call& call) { return call.facets.tool == "tool7"; }},
        {{.rule = "rule2"}, [](const Call& call) { return call.rule == "rule2"; }},
        {{.approver = "approver1", .group = "team3"},
         [](const Call& call) { return call.approver == "approver1" && call.group == "team3"; }},
        {{.log = {.arguments = {{"/path", path}}}}, [path](const Call& call) { return call.path == path; }},
        {{.log = {.arguments = {{"/lines", "7.0"}}}}, [](const Call& call) { return call.seq % 100 == 7; }},
        {{.value = "7/file10"}, [](const Call& call) { return call.path.contains("7/file10"); }},
        {{.log = {.facets = {.outcome = "not_run"}}},
         [](const Call& call) { return call.facets.outcome == "not_run"; }}};
    for (const Status status : {Status::waiting, Status::approved, Status::running, Status::tool_error, Status::denied,
                                Status::rejected, Status::not_run, Status::unknown})
      all.push_back({{.statuses = {status}}, [status](const Call& call) { return call.status == name_of(status); }});
    return all;
  }

  test::CallLog log{20, 12};
  Sketches sketches;
};

TEST_F(CallsOfALongLog, AreFoundInBothOrdersAlsoWhenTheyEndAfterTheirBlockWasSketched) {
  for (const bool descending : {true, false}) {
    grow((3 * store::block_size) + 100);
    for (Case& wanted : cases()) {
      wanted.query.log.descending = descending;
      wanted.query.log.limit = 60;
      EXPECT_FALSE(expected(wanted).empty());
      EXPECT_EQ(searched(wanted.query), expected(wanted));
    }
  }
  EXPECT_NE(sketches.find(0), nullptr);
}

TEST_F(CallsOfALongLog, AreFoundFromTheEventsThatEndOrCollectThem) {
  grow(5 * store::block_size);
  History history(store());
  const std::vector<Case> by_leads = {
      {{.log = {.facets = {.session_id = "sesn_later"}}}, [](const Call& call) { return !call.collected_in.empty(); }},
      {{.approver = "approver2"}, [](const Call& call) { return call.approver == "approver2"; }},
      {{.statuses = {Status::rejected, Status::unknown}},
       [](const Call& call) { return call.status == "rejected" || call.status == "unknown"; }}};
  for (const Case& wanted : by_leads) {
    EXPECT_FALSE(expected(wanted).empty());
    EXPECT_EQ(all_pages(wanted.query, [&](const CallQuery& next) { return wait(history.read(next)).value(); }),
              expected(wanted));
  }
}

}  // namespace
}  // namespace mcpgate::history
