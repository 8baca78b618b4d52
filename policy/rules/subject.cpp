#include "policy/rules/subject.hpp"

#include "policy/auto/declared_tools.hpp"
#include "policy/auto/session_memory.hpp"
#include "policy/secrets/scanner.hpp"

namespace mcpgate::policy {

const SecretScanner& Subject::secrets() const {
  if (policy_.secrets) return *policy_.secrets;
  static const SecretScanner well_known_formats;
  return well_known_formats;
}

const Analysis& Subject::analysis() {
  if (analysis_) return *analysis_;
  Place place = call_.place;
  if (call_.memory != nullptr) place.bench = &call_.memory->bench();
  analysis_ =
      analyse_declared_call(*call_.tool->profile, call_.server, call_.arguments, policy_.automatic, place, budget_);
  // What is severe in a POSIX shell's reading stays so, but that reading proves nothing harmless.
  if (call_.server.empty() && call_.name == "bash" && call_.arguments["syntax"]) {
    analysis_->effects |= Effect::execute;
    analysis_->effects_known = false;
    analysis_->findings.push_back(
        {"shell_unparsed", Risk::unparsed, Effect::execute, "runs a command in a shell whose language cannot be read"});
  }
  return *analysis_;
}

const CallPaths& Subject::paths() {
  if (!paths_) paths_ = paths_of(*this);
  return *paths_;
}

// An operator's pattern is nearly always far cheaper than its worst case, and charging that in full would let a few
// rules use up an ordinary call's budget. So the texts of each condition must fit at their worst, and pay a share.
Truth Subject::any_matches(std::span<const TextPattern> patterns, std::string_view text) {
  constexpr std::int64_t most_per_byte = 64;
  constexpr std::int64_t share = 64;
  const std::int64_t risked_before = risked_steps_;
  for (const TextPattern& pattern : patterns) {
    const std::int64_t most = std::min(pattern.most_steps(text.size()), most_per_byte * std::ssize(text));
    risked_steps_ = std::max(risked_steps_, risked_before + most);
    if (risked_steps_ > budget_.left()) budget_.exhaust();
    if (!budget_.charge(std::max(pattern.usual_steps(text.size()), most / share))) return Truth::unknown;
    if (pattern.matches(text)) return Truth::yes;
  }
  return Truth::no;
}

}  // namespace mcpgate::policy
