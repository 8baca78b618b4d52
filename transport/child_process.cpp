#include "transport/child_process.hpp"

#include <sys/wait.h>

#include <atomic>
#include <csignal>

#include "transport/channel.hpp"
#include "transport/lines.hpp"
#include "transport/linux/launch.hpp"
#include "transport/linux/system.hpp"
#include "transport/wakeup.hpp"

namespace mcpgate::transport {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_see_end_of_input = 250ms;
constexpr Duration time_to_obey_sigterm = 5s;
// Zombies that nobody reaps still count as members of a group, so the last wait is bounded too.
constexpr Duration time_to_die = 500ms;
constexpr Duration group_poll = 10ms;
constexpr std::size_t stderr_line_limit = 4096;
// A line of any size is accepted while less than this, or than the line limit, is waiting.
constexpr std::size_t least_input_queue = 1024 * 1024;

std::atomic<std::size_t> living_groups = 0;

std::string describe_exit(int status) {
  if (!WIFSIGNALED(status)) return "exited with status " + std::to_string(WEXITSTATUS(status));
  const std::string name = signal_name(WTERMSIG(status));
  return "was killed by signal " + std::to_string(WTERMSIG(status)) + (name.empty() ? "" : " (" + name + ")");
}

class InputPipe final : public Channel {
 public:
  InputPipe(std::size_t limit, ByteBudget::Lease lease)
      : Channel(Kind::pipe), limit_(limit), lease_(std::move(lease)) {}

  bool write_line(std::string json) {
    if (!is_open() || closing_ || backlog() >= limit_ || !lease_.resize(backlog() + json.size())) return false;
    flatten_line_ends(json);
    send(std::move(json));
    send("\n");
    return true;
  }

  void close_when_written() {
    closing_ = true;
    if (backlog() == 0) close();
  }

 private:
  void on_output(bool /*progressed*/) override {
    lease_.force(backlog());
    if (closing_ || output_failed()) close_when_written();
  }

  std::size_t limit_;
  ByteBudget::Lease lease_;
  bool closing_ = false;
};

class OutputPipe final : public Channel {
 public:
  OutputPipe(LineSplitter lines, Callback on_end)
      : Channel(Kind::pipe), lines_(std::move(lines)), on_end_(std::move(on_end)) {}

  // A grandchild may hold the pipe open, so this does not wait for its end.
  void read_the_rest() {
    read_now();
    lines_.end_line();
    close();
  }

 private:
  void on_input() override {
    lines_.feed(std::exchange(input(), {}));
    if (!input_ended()) return;
    lines_.end_line();
    close();
    on_end_();
  }

  LineSplitter lines_;
  Callback on_end_;
};

// Outlives its ChildProcess until every member has ended.
class ProcessGroup : public std::enable_shared_from_this<ProcessGroup> {
 public:
  ProcessGroup(pid_t leader, ChildHandlers handlers) : leader_(leader), handlers_(std::move(handlers)) {
    ++living_groups;
  }

  // With members left only if the loop was destroyed first.
  ~ProcessGroup() {
    if (stage_ == Stage::gone) return;
    ::kill(-leader_, SIGKILL);
    if (!leader_exited_) {
      ::kill(leader_, SIGKILL);
      ::waitpid(leader_, nullptr, 0);
    }
    --living_groups;
  }

  void watch(Launched child, const ChildOptions& options) {
    input_ = std::make_shared<InputPipe>(std::max(options.line_limit, least_input_queue),
                                         ByteBudget::lease_from(options.budget));
    output_ = std::make_shared<OutputPipe>(LineSplitter(options.line_limit, ByteBudget::lease_from(options.budget),
                                                        std::bind_front(&ProcessGroup::on_line, this)),
                                           [this] { begin_to_stop(); });
    errors_ = std::make_shared<OutputPipe>(
        LineSplitter(stderr_line_limit, {}, std::bind_front(&ProcessGroup::on_stderr_line, this)), [] {});
    input_->open(std::move(child.input));
    output_->open(std::move(child.output));
    errors_->open(std::move(child.errors));
    exit_.open(std::move(child.exit));
    await_leader_exit();
    output_->keep_reading();
    errors_->keep_reading();
  }

  bool write_line(std::string json) { return input_->write_line(std::move(json)); }

  static Task<> stop(std::shared_ptr<ProcessGroup> group) {
    group->begin_to_stop();
    while (group->stage_ != Stage::gone) co_await group->gone_.wait();
  }

  // The handlers are destroyed later, since one of them may be the caller.
  void abandon() {
    silent_ = true;
    loop_.post([self = shared_from_this()] {
      self->handlers_ = {};
      self->begin_to_stop();
    });
  }

 private:
  enum class Stage : std::uint8_t { running, input_closed, terminated, killed, gone };

  void on_line(LineSplitter::Line line) const {
    if (silent_) return;
    if (line.oversized && handlers_.on_oversized_line) handlers_.on_oversized_line(line.text, line.tail);
    if (!line.oversized && handlers_.on_line) handlers_.on_line(std::move(line.text));
  }

  void on_stderr_line(const LineSplitter::Line& line) const {
    if (!silent_ && handlers_.on_stderr_line) handlers_.on_stderr_line(line.text);
  }

  // This wait keeps the group alive for as long as the pipes can call it.
  void await_leader_exit() {
    exit_.when_readable([self = shared_from_this()] {
      int status = 0;
      ::waitpid(self->leader_, &status, WNOHANG) == 0 ? self->await_leader_exit() : self->on_leader_exit(status);
    });
  }

  void on_leader_exit(int status) {
    leader_exited_ = true;
    exit_.close();
    input_->close();
    errors_->read_the_rest();
    output_->read_the_rest();
    if (stage_ < Stage::terminated) enter(Stage::input_closed, 0s);
    check();
    if (!silent_.exchange(true) && handlers_.on_exit) handlers_.on_exit(describe_exit(status));
  }

  void begin_to_stop() {
    if (stage_ != Stage::running) return;
    input_->close_when_written();
    enter(Stage::input_closed, time_to_see_end_of_input);
    check_later();
  }

  void enter(Stage stage, Duration patience) {
    stage_ = stage;
    deadline_ = Clock::now() + patience;
  }

  void check_later() {
    timer_.start(leader_exited_ ? group_poll : deadline_ - Clock::now(),
                 [self = shared_from_this()] { self->check(); });
  }

  // No event tells that a group has emptied, so once its leader is gone it is polled.
  void check() {
    const bool overdue = Clock::now() >= deadline_;
    if (leader_exited_ && (!has_members() || (overdue && stage_ == Stage::killed))) {
      timer_.cancel();
      stage_ = Stage::gone;
      --living_groups;
      gone_.notify();
      return;
    }
    if (overdue && stage_ == Stage::input_closed) {
      ::kill(-leader_, SIGTERM);
      enter(Stage::terminated, time_to_obey_sigterm);
    } else if (overdue) {
      ::kill(-leader_, SIGKILL);
      if (!leader_exited_) ::kill(leader_, SIGKILL);  // it may have left its group
      enter(Stage::killed, time_to_die);
    }
    check_later();
  }

  [[nodiscard]] bool has_members() const {
    // As a container's first process, we inherit the orphans.
    while (::waitpid(-leader_, nullptr, WNOHANG) > 0) {
    }
    return ::kill(-leader_, 0) == 0;
  }

  Loop::Handle loop_{Loop::current()};
  pid_t leader_;
  ChildHandlers handlers_;
  std::atomic<bool> silent_ = false;
  std::shared_ptr<InputPipe> input_;
  std::shared_ptr<OutputPipe> output_;
  std::shared_ptr<OutputPipe> errors_;
  Descriptor exit_;
  bool leader_exited_ = false;
  Stage stage_ = Stage::running;
  Clock::time_point deadline_;
  Timer timer_;
  Wakeup gone_;
};

class Child final : public ChildProcess {
 public:
  explicit Child(std::shared_ptr<ProcessGroup> group) : group_(std::move(group)) {}
  ~Child() override { group_->abandon(); }
  bool write_line(std::string json) override { return group_->write_line(std::move(json)); }
  Task<> stop() override { return ProcessGroup::stop(group_); }

 private:
  std::shared_ptr<ProcessGroup> group_;
};

}  // namespace

std::expected<std::unique_ptr<ChildProcess>, std::string> ChildProcess::start(const ChildOptions& options,
                                                                              ChildHandlers handlers) {
  auto launched = launch(options);
  if (!launched) return std::unexpected(std::move(launched.error()));
  auto group = std::make_shared<ProcessGroup>(launched->pid, std::move(handlers));
  group->watch(*std::move(launched), options);
  return std::make_unique<Child>(std::move(group));
}

std::size_t ChildProcess::living() { return living_groups; }

}  // namespace mcpgate::transport
