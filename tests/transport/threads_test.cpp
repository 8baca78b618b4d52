// Workers, periodic jobs, and values that belong to a loop.
#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "transport/loop_bound.hpp"
#include "transport/periodic.hpp"
#include "transport/wakeup.hpp"
#include "transport/workers.hpp"

namespace mcpgate::transport {
namespace {

Task<> on_a_worker(Workers& workers, std::string owner, Callback work) {
  co_await workers.run_if(true, owner, std::move(work));
}

Task<> compare_threads(Workers& workers) {
  const auto own_thread = [] { return std::this_thread::get_id(); };
  const std::thread::id loop = own_thread();
  EXPECT_EQ(co_await workers.scan(Workers::large_to_scan - 1, "ada", own_thread), loop);
  EXPECT_NE(co_await workers.scan(Workers::large_to_scan, "ada", own_thread), loop);
  EXPECT_EQ(own_thread(), loop);
}

TEST(Workers, TakeOnlyLargeWorkAndGiveItsResultOrFailureBackToTheLoop) {
  Loop loop;
  Workers workers(2);
  loop.run(compare_threads(workers));
  EXPECT_THROW(loop.run(on_a_worker(workers, "ada", [] { throw std::range_error("no"); })), std::range_error);
}

TEST(Workers, KeepAThreadFromAnOwnerWithABacklog) {
  Loop loop;
  Workers workers(2);
  std::latch other_was_served(1);
  std::vector<int> order;
  std::vector<Task<>> jobs;
  jobs.reserve(5);
  for (int job = 0; job < 4; ++job) {
    jobs.push_back(on_a_worker(workers, "flood", [&, job] {
      other_was_served.wait();
      order.push_back(job);
    }));
  }
  jobs.push_back(on_a_worker(workers, "ada", [&] { other_was_served.count_down(); }));
  loop.run(when_all(std::move(jobs)));
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 3));
}

Task<> fail_twice_then_stop(int& rounds, Periodic& job) {
  if (++rounds < 3) throw std::runtime_error("this round failed");
  job.stop();
  Loop::current().stop();
  co_return;
}

TEST(Periodic, GoesOnAfterARoundThatThrows) {
  Loop loop;
  Periodic job;
  int rounds = 0;
  loop.post([&] { job.start(std::chrono::milliseconds(1), [&] { return fail_twice_then_stop(rounds, job); }); });
  loop.run();
  EXPECT_EQ(rounds, 3);
}

Task<> count_from_afar(LoopBound<int>& count) {
  Loop& own = Loop::current();
  count.tell([](int& value) { value += 10; });
  EXPECT_EQ(co_await count.ask([&](int&) { return ++*count; }), 12);
  EXPECT_TRUE(own.is_current());
}

TEST(LoopBound, IsReachedOnItsLoopInOrderAndTheCallerComesBack) {
  Loop loop;
  Loops others(1);
  LoopBound<int> count(others[0], 1);
  loop.run(count_from_afar(count));
}

TEST(LoopBoundDeathTest, EndsTheProcessOnAnotherThread) {
  Loop loop;
  LoopBound<int> count(loop, 1);
  EXPECT_EXIT(++*count, testing::KilledBySignal(SIGABRT), "");
}

}  // namespace
}  // namespace mcpgate::transport
