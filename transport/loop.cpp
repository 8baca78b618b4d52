#include "transport/loop.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace mcpgate::transport {
namespace {

namespace asio = boost::asio;

thread_local Loop* running_loop = nullptr;

// Callbacks that keep posting more must not starve the sockets.
constexpr int rounds_per_turn = 32;
// Bounds how long output waits behind other connections' input. Two in three events are cancelled timers.
constexpr int events_per_turn = 192;
constexpr Duration longest_delay = std::chrono::years(100);

struct Context : asio::io_context {
  Context() : io_context(1) {}
  using io_context::shutdown;
};

Task<> run_then_stop(Task<> task, std::exception_ptr& failure, Loop& loop) {
  try {
    co_await task;
  } catch (...) {
    failure = std::current_exception();
  }
  loop.stop();
}

}  // namespace

void run_logging_failure(Callback callback) {
  try {
    callback();
  } catch (const std::exception& failure) {
    spdlog::error("a callback failed: {}", failure.what());
  }
}

struct Loop::State {
  std::size_t index = 0;
  Context context;
  std::vector<Callback> ready;
  std::vector<Callback> end_of_turn;
  std::vector<Callback> running;
  std::atomic<bool> stopping = false;

  std::mutex inbox_mutex;
  std::vector<Callback> inbox;  // from other threads
  std::atomic<bool> has_mail = false;
  bool destroyed = false;

  [[nodiscard]] bool is_current() const { return running_loop != nullptr && running_loop->state_.get() == this; }

  void post(Callback callback) {
    if (is_current()) {
      collect_mail();
      ready.push_back(std::move(callback));
      return;
    }
    std::unique_lock lock(inbox_mutex);
    if (destroyed) return;
    inbox.push_back(std::move(callback));
    const bool already_woken = has_mail.exchange(true);
    lock.unlock();
    if (!already_woken) wake();
  }

  void wake() {
    asio::post(context, [] {});
  }

  void collect_mail() {
    if (!has_mail) return;
    const std::scoped_lock lock(inbox_mutex);
    std::ranges::move(inbox, std::back_inserter(ready));
    inbox.clear();
    has_mail = false;
  }

  void run_all(std::vector<Callback>& queue) {
    running.swap(queue);
    for (Callback& callback : running) run_logging_failure(std::move(callback));
    running.clear();
  }

  void run_posted() {
    collect_mail();
    for (int round = 0; round < rounds_per_turn && !ready.empty(); ++round) run_all(ready);
  }

  // All input first and all output last: a peer that gets several writes in a row is woken only once.
  void take_turn() {
    bool idle = ready.empty() && end_of_turn.empty() && !has_mail;
    for (int events = 0; events < events_per_turn; ++events) {
      if ((std::exchange(idle, false) ? context.run_one() : context.poll_one()) == 0) break;
      run_posted();
    }
    run_posted();
    run_all(end_of_turn);
  }
};

bool Loop::Handle::is_current() const { return state_->is_current(); }
void Loop::Handle::post(Callback callback) const { state_->post(std::move(callback)); }

Loop::Loop(std::size_t index) : state_(std::make_shared<State>()) {
  state_->index = index;
  // A write to a peer that has gone must be an error value.
  std::signal(SIGPIPE, SIG_IGN);
}

// Pending callbacks own connections, whose handles own the state, so they are dropped here.
Loop::~Loop() {
  {
    const std::scoped_lock lock(state_->inbox_mutex);
    state_->destroyed = true;
  }
  state_->collect_mail();
  state_->ready.clear();
  state_->end_of_turn.clear();
  state_->context.shutdown();
}

Loop& Loop::current() {
  if (running_loop == nullptr) throw std::logic_error("no loop is running on this thread");
  return *running_loop;
}

bool Loop::is_current() const { return running_loop == this; }

void Loop::require_current() const {
  if (is_current()) return;
  spdlog::critical("state of loop {} was reached from another thread", index());
  std::abort();
}

std::size_t Loop::index() const { return state_->index; }
asio::io_context& Loop::context() { return state_->context; }

void Loop::post(Callback callback) {
  // From another thread, the callback may end the loop's life before this returns.
  is_current() ? state_->post(std::move(callback)) : Handle(*this).post(std::move(callback));
}

void Loop::at_end_of_turn(Callback callback) { state_->end_of_turn.push_back(std::move(callback)); }

void Loop::run() {
  State& state = *state_;
  Loop* const outer = std::exchange(running_loop, this);
  state.context.restart();
  const auto keep_running = asio::make_work_guard(state.context.get_executor());
  while (!state.stopping.exchange(false)) run_logging_failure([&] { state.take_turn(); });
  running_loop = outer;
}

void Loop::run(Task<> task) {
  std::exception_ptr failure;
  post([&] { spawn(run_then_stop(std::move(task), failure, *this)); });
  run();
  if (failure) std::rethrow_exception(failure);
}

void Loop::stop() {
  // The thread in run() may destroy the loop as soon as it sees the flag.
  const std::shared_ptr<State> state = state_;
  state->stopping = true;
  state->wake();
}

struct Loops::State {
  std::vector<std::unique_ptr<Loop>> loops;
  std::vector<std::jthread> threads;
  std::atomic<std::size_t> turn = 0;
};

Loops::Loops(std::size_t count) : state_(std::make_unique<State>()) {
  for (std::size_t index = 0; index < std::max<std::size_t>(count, 1); ++index) {
    state_->loops.push_back(std::make_unique<Loop>(index));
  }
  for (const auto& loop : state_->loops) state_->threads.emplace_back([&loop] { loop->run(); });
}

Loops::~Loops() { stop(); }
std::size_t Loops::size() const { return state_->loops.size(); }
Loop& Loops::operator[](std::size_t index) { return *state_->loops[index]; }
Loop& Loops::next() { return (*this)[state_->turn++ % size()]; }

void Loops::stop() {
  if (state_->threads.empty()) return;
  for (const auto& loop : state_->loops) loop->stop();
  state_->threads.clear();
}

struct Timer::State {
  explicit State(Loop& owner) : loop(owner), timer(owner.context()) {}

  Loop::Handle loop;  // keeps the context's memory for as long as the timer refers to it
  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, asio::io_context::executor_type> timer;
  // Asio's wait owns it, so the loop's end drops it. Asio cannot call back a wait that is due, but this can be emptied.
  std::weak_ptr<Callback> callback;
};

Timer::Timer() = default;
Timer::~Timer() { cancel(); }

void Timer::start(Duration delay, Callback callback) {
  // Dropped last, since it may own this timer.
  const Callback replaced = take_callback();
  if (!state_ || !state_->loop.is_current()) state_ = std::make_unique<State>(Loop::current());
  auto pending = std::make_shared<Callback>(std::move(callback));
  state_->callback = pending;
  state_->timer.expires_after(std::clamp(delay, Duration(1), longest_delay));
  state_->timer.async_wait([pending = std::move(pending)](const boost::system::error_code&) {
    if (*pending) run_logging_failure(std::exchange(*pending, nullptr));
  });
}

void Timer::cancel() {
  if (const Callback dropped = take_callback()) state_->timer.cancel();
}

Callback Timer::take_callback() {
  const std::shared_ptr<Callback> pending = state_ ? std::exchange(state_->callback, {}).lock() : nullptr;
  return pending ? std::exchange(*pending, nullptr) : nullptr;
}

}  // namespace mcpgate::transport
