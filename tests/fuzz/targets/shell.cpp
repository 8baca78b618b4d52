#include "policy/auto/shell/shell.hpp"

#include "fuzz/targets/common.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/judging.hpp"
#include "policy/auto/shell/syntax.hpp"

namespace mcpgate::fuzz {
namespace {

policy::Analysis analysis_of_script(std::string_view script) {
  policy::Analysis analysis;
  policy::analyse_shell(script, policy::test_settings, policy::in_workspace, analysis);
  require(!analysis.findings.empty(), "a script always has a finding");
  return analysis;
}

// A second opinion, from bash's rules for quotes, comments and separators alone. It stops at anything else.
class PlainReader {
 public:
  explicit PlainReader(std::string_view script) : rest_(script) {}

  bool finds_reboot() {
    while (!rest_.empty() && !lost_ && !found_) step();
    if (quote_ == 0 && !lost_) end_word();
    return found_;
  }

 private:
  void step() {
    const bool expands = quote_ != '\'';
    found_ = expands && (rest_.starts_with("$(reboot)") || rest_.starts_with("`reboot`"));
    const char c = take();
    if (c == quote_) {
      quote_ = 0;
    } else if (expands && c == '\\') {
      escape();
    } else if (expands && (c == '`' || (c == '$' && rest_.find_first_of("({['\\$") == 0))) {
      lost_ = true;
    } else if (quote_ != 0) {
      word_ += c;
    } else {
      unquoted(c);
    }
  }

  void escape() {
    const char next = take();
    if (next == '\n') return;
    if (quote_ != 0) word_ += '\\';
    word_ += next;
    in_word_ = true;
  }

  void unquoted(char c) {
    if (c == '#' && !in_word_) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (std::string_view(" \t\n;&|<>()").contains(c)) {
      end_word();
      const bool redirects = c == '<' || c == '>';
      lost_ = lost_ || c == '(' || c == ')' || (redirects && rest_.find_first_of("<\\") == 0);
      if (redirects && rest_.find_first_of("&|") == 0) take();
      if (c != ' ' && c != '\t') at_command_ = !redirects;
    } else {
      in_word_ = true;
      if (c == '\'' || c == '"') {
        quote_ = c;
      } else {
        word_ += c;
      }
    }
  }

  void end_word() {
    if (!std::exchange(in_word_, false)) return;
    found_ = found_ || (at_command_ && word_ == "reboot");
    lost_ = policy::text::listed("for select case [[ function", word_);
    at_command_ = false;
    word_.clear();
  }

  char take() {
    const char c = rest_.empty() ? '\\' : rest_.front();
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return c;
  }

  std::string_view rest_;
  std::string word_;
  char quote_ = 0;
  bool in_word_ = false;
  bool at_command_ = true;
  bool lost_ = false;
  bool found_ = false;
};

}  // namespace

void check_shell(std::string_view input) {
  if (!input.contains('\n')) {
    const auto words = policy::text::split(input);
    policy::Analysis analysis;
    policy::analyse_argv(std::vector<std::string>(words.begin(), words.end()), policy::test_settings,
                         policy::in_workspace, analysis);
    require(!analysis.findings.empty(), "a program always has a finding");
  }
  const policy::Analysis analysis = analysis_of_script(input);
  if (!is_allowed(analysis)) return;
  mcp::WorkBudget budget(input.size());
  require(policy::shell::parse_script(input, budget).has_value(), "a parse failure never allows");
  require(analysis.effects_known, "what is allowed is known");
  require(!PlainReader(input).finds_reboot(), "a command that bash would run is seen");
  // An open here-document would take the line for text.
  require(input.contains("<<") || !is_allowed(analysis_of_script(std::string(input) + "\n\nreboot")),
          "a harmless script hides nothing that follows it");
}

}  // namespace mcpgate::fuzz
