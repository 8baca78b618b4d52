#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>

#include "mcp/json/writer.hpp"
#include "proxy/upstream/deadline.hpp"
#include "proxy/upstream/server.hpp"

namespace mcpgate::upstream {

struct PermitForTests {
  static Permit make(std::string_view server, const Request& request) {
    const json::Value arguments = request.params["arguments"];
    const std::string_view renamed = request.replace_json;
    return Permit({server, renamed.empty() ? request.params["name"].string() : renamed.substr(1, renamed.size() - 2),
                   arguments ? arguments.raw() : "{}"});
  }
};

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using transport::Task;

inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = transport::Clock::now() + 15s;
  while (!condition() && transport::Clock::now() < deadline) std::this_thread::sleep_for(5ms);
  return condition();
}

class Lines {
 public:
  void add(std::string line) {
    const std::scoped_lock lock(mutex_);
    lines_.push_back(std::move(line));
  }
  [[nodiscard]] std::vector<std::string> with(std::string_view part) const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> found = lines_;
    std::erase_if(found, [part](const std::string& line) { return !line.contains(part); });
    return found;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
};

// Answers each question with {"n":1.10}, unless told to stall.
class RecordingPeer final : public Peer {
 public:
  void notify(std::string_view method, std::string_view params) override {
    heard.add(std::string(method) + " " + std::string(params));
  }

  Task<std::expected<std::string, std::string>> provide(std::string input_requests,
                                                        transport::Cancellation& withdrawn) override {
    heard.add("asked " + input_requests);
    if (stalls) {
      co_await pause_for(1h, withdrawn);
      heard.add("withdrawn");
      co_return std::unexpected(R"({"code":1,"message":"withdrawn"})");
    }
    const auto questions = json::Document::trusted(input_requests);
    json::Object answers;
    for (const json::Member question : questions.root().members()) answers.raw(question.key, R"({"n":1.10})");
    co_return answers.take();
  }

  Lines heard;
  std::atomic<bool> stalls = false;
};

template <typename T>
Task<> fulfil(std::function<Task<T>()> start, std::promise<T> promise) {
  T value = co_await start();
  start = nullptr;
  promise.set_value(std::move(value));
}

template <typename T>
std::future<T> run_on(transport::Loop& loop, std::function<Task<T>()> start) {
  std::promise<T> promise;
  std::future<T> future = promise.get_future();
  loop.post([start = std::move(start), promise = std::move(promise)]() mutable {
    transport::spawn(fulfil(std::move(start), std::move(promise)));
  });
  return future;
}

// A link on its loop, driven from the test's thread.
struct Caller {
  using Answer = Outcome<mcp::Reply>;

  std::future<Answer> start(std::string_view method, const std::string& params, Request request = {}) const {
    const auto document = json::Document::trusted(params);
    request.method = method;
    request.params = document.root();
    request.peer = peer;
    return run_on<Answer>(*loop, [to = link.get(), document, request] {
      return request.method == "tools/call" ? to->call_tool(PermitForTests::make("mock", request), request)
                                            : to->request(request);
    });
  }
  [[nodiscard]] std::future<Answer> start_call(std::string_view tool, std::string_view arguments = "{}",
                                               Request request = {}) const {
    return start("tools/call", json::Object().string("name", tool).raw("arguments", arguments).take(),
                 std::move(request));
  }
  // The reply's JSON, or the failure's message.
  static std::string text(const Answer& answer) {
    return answer ? std::string(answer->body.raw()) : answer.error().message;
  }
  std::string request(std::string_view method, const std::string& params, Request options = {}) const {
    return text(start(method, params, std::move(options)).get());
  }
  std::string call(std::string_view tool, std::string_view arguments = "{}", Request options = {}) const {
    return text(start_call(tool, arguments, std::move(options)).get());
  }
  [[nodiscard]] Failure failure(std::string_view tool, std::string_view arguments = "{}") const {
    const Answer answer = start_call(tool, arguments).get();
    return answer ? Failure{.message = "no failure: " + text(answer)} : answer.error();
  }
  [[nodiscard]] Outcome<std::shared_ptr<const Greeting>> open() const {
    return run_on<Outcome<std::shared_ptr<const Greeting>>>(*loop, [this] { return link->open(); }).get();
  }
  [[nodiscard]] std::string tools() const {
    const auto pages =
        run_on<Outcome<std::vector<mcp::Reply>>>(*loop, [this] { return link->list({.method = "tools/list"}); }).get();
    std::string names;
    for (const mcp::Reply& page : pages.value()) {
      for (const json::Value name : page.body["tools"].elements()) names += name.string();
    }
    return names;
  }
  void cancel(transport::Cancellation& cancellation) const {
    loop->post([&cancellation] { cancellation.request(); });
  }

  transport::Loop* loop = nullptr;
  std::shared_ptr<RecordingPeer> peer = std::make_shared<RecordingPeer>();
  std::shared_ptr<RecordingPeer> listener = std::make_shared<RecordingPeer>();
  std::shared_ptr<Link> link;
};

class UpstreamTest : public testing::Test {
 protected:
  void TearDown() override {
    shut_down();
    loops.stop();
    std::filesystem::remove(log_file);
  }

  void shut_down() {
    const auto finish = [](Supervisor& closing) -> Task<bool> {
      co_await closing.shut_down();
      co_return true;
    };
    run_on<bool>(loops[0], [&] { return finish(*supervisor); }).get();
  }

  std::shared_ptr<Server> add(config::Server definition) {
    definition.name = "mock";
    supervisor->set_limits(limits);
    return supervisor->add(std::make_shared<const config::Server>(std::move(definition)));
  }

  std::shared_ptr<Server> stdio(std::vector<std::string> quirks = {}, bool shared = false) {
    quirks.insert(quirks.begin(), "tests/proxy/upstream/mock_server.mjs");
    return add({.type = config::Server::Type::stdio,
                .command = "node",
                .args = std::move(quirks),
                .env = {{"LOG", log_file}},
                .shared = shared});
  }

  Caller connect(const std::shared_ptr<Server>& server, std::size_t loop = 0, ClientProfile profile = {}) {
    Caller caller{.loop = &loops[loop]};
    const auto make = [](Server& to, ClientProfile who, std::weak_ptr<Peer> listener) -> Task<std::shared_ptr<Link>> {
      co_return to.link(std::move(who), std::move(listener));
    };
    caller.link =
        run_on<std::shared_ptr<Link>>(loops[loop], [&] { return make(*server, profile, caller.listener); }).get();
    return caller;
  }

  // The lines that the stdio servers have received.
  [[nodiscard]] std::vector<std::string> received(std::string_view part) const {
    Lines lines;
    std::ifstream file(log_file);
    for (std::string line; std::getline(file, line);) lines.add(line);
    return lines.with(part);
  }
  [[nodiscard]] bool receives(std::string_view part, std::size_t times = 1) const {
    return eventually([&] { return received(part).size() == times; });
  }

  static std::string mask(std::string_view text) {
    std::string masked(text);
    if (const std::size_t at = masked.find("SECRET"); at != std::string::npos) masked.replace(at, 6, "***");
    return masked;
  }

  std::string log_file = testing::TempDir() + "mcpgate-upstream-" + std::to_string(::getpid());
  config::Limits limits;
  transport::ByteBudget budget{limits.buffered_bytes};
  transport::Loops loops{2};
  transport::Workers workers{2};
  std::shared_ptr<Supervisor> supervisor = Supervisor::create(loops, budget, limits, mask, &workers);
};

inline ClientProfile eliciting() { return {.capabilities = R"({"elicitation":{}})"}; }

}  // namespace mcpgate::upstream
