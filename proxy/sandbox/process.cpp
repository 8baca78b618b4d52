#include "proxy/sandbox/process.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>

#include "proxy/config/data_folder.hpp"
#include "proxy/config/files.hpp"
#include "proxy/sandbox/network_proxy.hpp"

namespace mcpgate::sandbox {
namespace {

namespace fs = std::filesystem;
using transport::ChildProcess;
using transport::Task;
using Outcome = std::expected<void, std::string>;

constexpr std::chrono::milliseconds lock_poll{100};
constexpr std::size_t most_waiting_lines = 64;

// The server may write to the folder, so what says that it is whole lies beside it.
fs::path beside(const Installation& installation, const char* suffix) { return installation.folder.string() + suffix; }

bool is_installed(const Installation& installation) {
  std::error_code missing;
  return fs::exists(beside(installation, ".done"), missing) && fs::exists(installation.folder, missing);
}

// An installer that was cut off leaves a copy that never starts.
void make_empty_folder(const Installation& installation) {
  fs::remove(beside(installation, ".done"));
  fs::remove_all(installation.folder);
  config::create_data_folder(installation.folder);
  std::ofstream(installation.folder / "npmrc") << installation.npm_settings;
}

class SandboxedProcess final : public ChildProcess {
 public:
  SandboxedProcess(Plan plan, ProcessOptions options) : plan_(std::move(plan)), options_(std::move(options)) {}
  ~SandboxedProcess() override {
    if (proxy_) loop_.is_current() ? proxy_->close() : loop_.post([proxy = proxy_] { proxy->close(); });
  }

  // Takes the next step: waits for another's installation, installs, or starts the server.
  Outcome go_on() try {
    if (!plan_.report.home.empty()) config::create_data_folder(plan_.report.home);
    if (!plan_.installation || is_installed(*plan_.installation)) return start_server();
    if (!lock_)
      lock_ =
          transport::UniqueFd(::open(beside(*plan_.installation, ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600));
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0)
      return is_installed(*plan_.installation) ? start_server() : install();
    if (errno != EWOULDBLOCK) return std::unexpected("cannot write beside " + plan_.installation->folder.string());
    go_on_after(lock_poll);
    return {};
  } catch (const std::system_error& failure) {
    return std::unexpected(failure.what());
  }

  bool write_line(std::string json) override {
    if (serving_) return child_->write_line(std::move(json));
    if (stopped_ || waiting_.size() == most_waiting_lines) return false;
    waiting_.push_back(std::move(json));
    return true;
  }

  Task<> stop() override {
    stopped_ = true;
    next_step_.cancel();
    if (child_) co_await child_->stop();
    lock_ = transport::UniqueFd();
    if (!proxy_) co_return;
    proxy_->close();
    co_await proxy_->settle();
  }

 private:
  void go_on_after(transport::Duration delay) {
    next_step_.start(delay, [this] {
      if (const Outcome outcome = go_on(); !outcome) fail("could not be started: " + outcome.error());
    });
  }

  void fail(std::string how) {
    if (!std::exchange(stopped_, true)) options_.handlers.on_exit(std::move(how));
  }

  Outcome install() {
    make_empty_folder(*plan_.installation);
    const auto on_exit = [this](const std::string& how) {
      if (stopped_) return;
      if (how != transport::clean_exit)
        return fail("could not be installed: " + plan_.server.program.name() + " " + how);
      if (!std::ofstream(beside(*plan_.installation, ".done"))) return fail("could not be installed: the disk is full");
      go_on_after({});
    };
    const auto& on_words = options_.handlers.on_stderr_line;
    return run(plan_.installation->step, {.on_line = on_words, .on_stderr_line = on_words, .on_exit = on_exit});
  }

  Outcome start_server() {
    lock_ = transport::UniqueFd();
    if (Outcome started = run(plan_.server, options_.handlers); !started) return started;
    serving_ = true;
    for (std::string& line : std::exchange(waiting_, {})) std::ignore = child_->write_line(std::move(line));
    return {};
  }

  Outcome run(Step step, transport::ChildHandlers handlers) {
    auto [ours, keepers] =
        step.has_proxy ? transport::open_line_ends() : std::pair<transport::UniqueFd, transport::UniqueFd>();
    if (step.has_proxy && !ours) return std::unexpected("cannot open its network: " + transport::describe_errno(errno));
    step.confinement.connection_line = keepers.get();
    transport::ChildOptions options = step.program.options();
    options.line_limit = options_.line_limit;
    options.budget = options_.budget;
    options.confinement = &step.confinement;
    auto child = ChildProcess::start(options, std::move(handlers));
    if (!child) return std::unexpected(std::move(child.error()));
    child_ = *std::move(child);
    if (!step.has_proxy) return {};
    if (proxy_) proxy_->close();
    proxy_ = std::make_shared<NetworkProxy>(
        HostList(step.hosts, config::read_file("/etc/hosts").value_or(""), step.any_name),
        [this](const Refusal& refusal) { options_.on_refused_connection(refusal); });
    proxy_->serve(std::move(ours));
    return {};
  }

  transport::Loop::Handle loop_{transport::Loop::current()};
  Plan plan_;
  ProcessOptions options_;
  transport::UniqueFd lock_;  // on the installation, against other sessions and gateways
  transport::Timer next_step_;
  std::vector<std::string> waiting_;
  bool serving_ = false;
  bool stopped_ = false;
  std::shared_ptr<NetworkProxy> proxy_;
  std::unique_ptr<ChildProcess> child_;  // the installer, then the server
};

}  // namespace

std::expected<std::unique_ptr<ChildProcess>, std::string> start_process(Plan plan, ProcessOptions options) {
  auto process = std::make_unique<SandboxedProcess>(std::move(plan), std::move(options));
  if (Outcome started = process->go_on(); !started) return std::unexpected(std::move(started.error()));
  return process;
}

}  // namespace mcpgate::sandbox
