#include "proxy/cli/case_checkers.hpp"

#include <fmt/format.h>

#include "proxy/cli/command.hpp"

namespace mcpgate::cli {
namespace {

transport::Task<std::optional<checkers::Transcript>> at_hand(const checkers::Transcript& transcript) {
  co_return transcript;
}

}  // namespace

std::unique_ptr<CaseCheckers> CaseCheckers::open(const config::Config& config, bool wanted) {
  if (config.checkers.empty()) return nullptr;
  if (wanted) return std::make_unique<CaseCheckers>(config);
  fmt::print(stderr, "note: the config's checkers are not asked\n");
  return nullptr;
}

CaseCheckers::CaseCheckers(const config::Config& config)
    : panel_(or_fail<UsageError>(checkers::Panel::create(config, workers_, nullptr))) {}

void CaseCheckers::check(const checkers::Question& question, policy::Decision& decision,
                         const checkers::Transcript& transcript) {
  loop_.run(panel_->check_call(question, decision, [&] { return at_hand(transcript); }));
}

}  // namespace mcpgate::cli
