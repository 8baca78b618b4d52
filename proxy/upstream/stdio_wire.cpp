#include <deque>

#include "proxy/sandbox/process.hpp"
#include "proxy/sandbox/refused_file.hpp"
#include "proxy/upstream/connection.hpp"
#include "proxy/upstream/environment.hpp"

namespace mcpgate::upstream {
namespace {

class StdioWire final : public Wire {
 public:
  StdioWire(ServerState& server, Connection& connection) : server_(server), connection_(connection) {}

  std::optional<Symptom> start() {
    const Credential* credential = server_.credential();
    std::optional<config::StringMap> variables =
        credential != nullptr ? credential->environment() : config::StringMap();
    if (!variables) return Symptom{credential->advice(0), Cause::authentication};
    sandbox::Plan plan = server_.roster().warden().plan(server_.shared_definition(),
                                                        program_of(server_.definition(), *std::move(variables)));
    if (!plan.report.obstacle.empty()) return Symptom{plan.report.obstacle};
    confinement_ = plan.server.confinement;
    auto child = sandbox::start_process(
        std::move(plan), {.line_limit = server_.limits().message_bytes,
                          .budget = &server_.budget(),
                          .handlers = handlers(),
                          .on_refused_connection = [this](const sandbox::Refusal& refusal) { note_refusal(refusal); }});
    if (!child) return Symptom{"could not be started: " + server_.excerpt(child.error())};
    child_ = *std::move(child);
    return {};
  }

  transport::Task<> send(std::shared_ptr<Call> call, std::string text, transport::Headers /*headers*/) override {
    call->may_have_run = child_->write_line(std::move(text));
    if (call->may_have_run) co_return;
    // If the program has just gone, the news of its exit settles the call, and says more.
    co_await pause_for(std::chrono::milliseconds(250), call->abort);
    call->fail({"is not reading its input"});
  }

  transport::Task<> close() override { return child_->stop(); }

  // Looking costs system calls, which a server must not be able to demand without end.
  void note_complaint(std::string_view text) override {
    constexpr unsigned looks_per_second = 50;
    if (!text.contains('/')) return;
    if (const transport::Clock::time_point now = transport::Clock::now(); now >= second_end_) {
      second_end_ = now + std::chrono::seconds(1);
      looks_ = 0;
    }
    if (++looks_ > looks_per_second) return;
    if (auto refusal = sandbox::find_refused_file(text, confinement_)) note_refusal(*std::move(refusal));
  }

 private:
  transport::ChildHandlers handlers() {
    return {.on_line = [this](std::string line) { connection_.receive(std::move(line), nullptr); },
            .on_oversized_line = [this](std::string_view head,
                                        std::string_view tail) { connection_.receive_oversized(head, tail, nullptr); },
            .on_stderr_line = [this](std::string_view line) { keep_stderr(line); },
            .on_exit = [this](std::string how) { connection_.wire_broke({with_last_words(std::move(how))}); }};
  }

  // The server chose the name, so it is treated like its other words.
  void note_refusal(sandbox::Refusal refusal) {
    refusal.target = server_.excerpt(refusal.target);
    refusal.allow = server_.excerpt(refusal.allow);
    last_refusal_ = refusal.sentence();
    server_.roster().warden().note_refusal(server_.shared_definition(), refusal);
  }

  void keep_stderr(std::string_view line) {
    constexpr std::size_t kept_lines = 5;
    server_.log("stderr", line);
    note_complaint(line);
    if (last_words_.size() == kept_lines) last_words_.pop_front();
    last_words_.emplace_back(line);
  }

  [[nodiscard]] std::string with_last_words(std::string how) const {
    if (!last_refusal_.empty()) how.append("; it ").append(last_refusal_);
    std::string_view separator = "; its last words: ";
    for (const std::string& line : last_words_)
      how.append(std::exchange(separator, " | ")).append(server_.excerpt(line));
    return how;
  }

  ServerState& server_;
  Connection& connection_;
  transport::Confinement confinement_;
  transport::Clock::time_point second_end_;
  unsigned looks_ = 0;
  std::string last_refusal_;
  std::deque<std::string> last_words_;
  std::unique_ptr<transport::ChildProcess> child_;
};

}  // namespace

std::expected<std::unique_ptr<Wire>, Symptom> stdio_wire(ServerState& server, Connection& connection) {
  auto wire = std::make_unique<StdioWire>(server, connection);
  if (std::optional<Symptom> symptom = wire->start()) return std::unexpected(*std::move(symptom));
  return wire;
}

}  // namespace mcpgate::upstream
