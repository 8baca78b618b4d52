#pragma once

#include "proxy/checkers/panel.hpp"

namespace mcpgate::cli {

// The config's checkers, for the calls of `eval` and `test`.
class CaseCheckers {
 public:
  // Null if the config has none, or they are not `wanted`, which is then noted on stderr.
  static std::unique_ptr<CaseCheckers> open(const config::Config& config, bool wanted);
  explicit CaseCheckers(const config::Config& config);

  // Waits for them.
  void check(const checkers::Question& question, policy::Decision& decision, const checkers::Transcript& transcript);

 private:
  transport::Loop loop_;
  transport::Workers workers_{1};
  std::shared_ptr<const checkers::Panel> panel_;
};

}  // namespace mcpgate::cli
