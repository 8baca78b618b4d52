#pragma once

#include <deque>
#include <optional>
#include <string>

#include "proxy/checkers/question.hpp"

namespace mcpgate::checkers {

// What a model is shown of a session: the user's messages and the calls, masked. Results are left out, since they are
// where an attacker writes.
class Transcript {
 public:
  static constexpr std::size_t most_messages = 40;
  static constexpr std::size_t most_calls = 40;

  // In the order of the session. Other events than messages and calls are ignored.
  void add(json::Value event, const policy::SecretScanner& secrets);
  void note_earlier_messages() { lacks_messages_ = true; }

  // The document for the model, or nothing if the call must be left to a person.
  [[nodiscard]] std::optional<std::string> about(const Question& question, std::string_view finding) const;

 private:
  struct Step {
    std::string json;
    bool is_message = false;
    std::string asked;  // what identifies the call, if it asked
  };
  void keep(Step step, std::size_t most_of_its_kind);

  std::deque<Step> steps_;
  bool lacks_messages_ = false;
};

}  // namespace mcpgate::checkers
