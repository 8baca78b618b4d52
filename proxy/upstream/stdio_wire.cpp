#include <unistd.h>

#include <deque>

#include "proxy/upstream/connection.hpp"
#include "proxy/upstream/environment.hpp"
#include "transport/child_process.hpp"

namespace mcpgate::upstream {
namespace {

class StdioWire final : public Wire {
 public:
  StdioWire(ServerState& server, Connection& connection) : server_(server), connection_(connection) {}

  std::optional<Symptom> start() {
    const config::Server& definition = server_.definition();
    const Credential* credential = server_.credential();
    std::optional<config::StringMap> variables =
        credential != nullptr ? credential->environment() : config::StringMap();
    if (!variables) return Symptom{credential->advice(0), Cause::authentication};
    variables->insert(definition.env.begin(), definition.env.end());
    auto child = transport::ChildProcess::start(
        {.command = definition.command,
         .arguments = definition.args,
         .environment = child_environment(environ, *variables),
         .directory = definition.cwd,
         .line_limit = server_.limits().message_bytes,
         .budget = &server_.budget()},
        {.on_line = [this](std::string line) { connection_.receive(std::move(line), nullptr); },
         .on_oversized_line = [this](std::string_view head,
                                     std::string_view tail) { connection_.receive_oversized(head, tail, nullptr); },
         .on_stderr_line = [this](std::string_view line) { keep_stderr(line); },
         .on_exit = [this](std::string how) { connection_.wire_broke({with_last_words(std::move(how))}); }});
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

 private:
  void keep_stderr(std::string_view line) {
    constexpr std::size_t kept_lines = 5;
    server_.log("stderr", line);
    if (last_words_.size() == kept_lines) last_words_.pop_front();
    last_words_.emplace_back(line);
  }

  [[nodiscard]] std::string with_last_words(std::string how) const {
    std::string_view separator = "; its last words: ";
    for (const std::string& line : last_words_)
      how.append(std::exchange(separator, " | ")).append(server_.excerpt(line));
    return how;
  }

  ServerState& server_;
  Connection& connection_;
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
