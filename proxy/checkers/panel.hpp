#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "mcp/message.hpp"
#include "proxy/checkers/transcript.hpp"
#include "proxy/config/config.hpp"
#include "transport/http_client.hpp"
#include "transport/workers.hpp"

// Asks the checkers that a decision refers to (policy/rules/checkers.hpp). services.* and models.* hold their wire
// formats, and Transcript what a model may see.
namespace mcpgate::checkers {

// One config's checkers with their connections. For any loop.
class Panel {
 public:
  struct Member {
    config::Checker settings;
    std::shared_ptr<transport::HttpClient> client;
    std::atomic<bool> failing = false;
    std::atomic<std::int64_t> checks = 0;
    std::atomic<std::int64_t> failures = 0;
  };
  using Members = std::map<std::string, std::shared_ptr<Member>, std::less<>>;

  // A checker that `earlier` has with the same settings keeps its connections and counts.
  static std::expected<std::shared_ptr<const Panel>, std::string> create(const config::Config& config,
                                                                         transport::Workers& workers,
                                                                         const Panel* earlier);
  Panel(Members members, transport::Workers& workers, std::size_t largest_reply)
      : members_(std::move(members)), workers_(workers), largest_reply_(largest_reply) {}

  // Nothing if the session cannot be read.
  using Recall = std::function<transport::Task<std::optional<Transcript>>()>;
  // Makes the decision final. Without `recall`, no model is asked.
  transport::Task<> check_call(Question question, policy::Decision& decision, Recall recall) const;

  struct CheckedResult {
    std::string checks;                       // as for an event
    std::optional<policy::Reason> objection;  // if so, the result must not be passed on
  };
  // Each checker sees the reply as the one before has left it.
  transport::Task<CheckedResult> check_result(Question question, mcp::Reply& reply) const;

  [[nodiscard]] const Members& members() const { return members_; }

 private:
  transport::Task<Answer> post(const Member& member, const Question& question, std::string body) const;
  transport::Task<> ask(const Question& question, std::string body, policy::Check& check, std::string* result) const;
  transport::Task<> ask_all(const Question& question, policy::Checker::Stage stage, std::string_view document,
                            std::vector<policy::Check>& checks) const;

  Members members_;
  transport::Workers& workers_;
  std::size_t largest_reply_;
};

}  // namespace mcpgate::checkers
