#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mcp/work_budget.hpp"

namespace mcpgate::policy::shell {

// The grammar's node kinds that are understood. A statement of any other kind is `other`, and asks.
enum class Syntax : std::uint8_t {
  other,
  token,  // a keyword or an operator
  comment,
  sequence,  // statements that run in order: a script, `{ }`, a loop's body
  subshell,
  substitution,
  choice,  // `if`, `case` and their arms
  list,
  pipeline,
  negation,
  for_loop,
  counting_loop,
  while_loop,
  function,
  test,
  declaration,
  assignment,
  assignments,
  command,
  redirected,
  file_redirect,
  here_string,
  here_document,
  here_start,
  here_body,
  here_end,
};

struct Script;

struct Node {
  Syntax kind = Syntax::other;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  const Script* script = nullptr;
  std::vector<Node> children;

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] bool is(std::string_view token) const { return kind == Syntax::token && text() == token; }
  [[nodiscard]] bool is_redirect() const;
  [[nodiscard]] bool is_statement() const { return kind >= Syntax::sequence && kind <= Syntax::redirected; }
};

struct Script {
  std::string source;
  Node root;
  std::vector<std::pair<const char*, const Node*>> substitutions;  // by where their parenthesis opens

  [[nodiscard]] const Node* substitution_at(const char* parenthesis) const;
};

// The error completes "a shell command that ...".
std::expected<std::unique_ptr<Script>, std::string_view> parse_script(std::string_view source, mcp::WorkBudget& budget);

// Whether bash, too, sees nothing but separators between this node's children.
bool gaps_are_blank(const Node& node);

// The grammar takes the 0 of `0<file` for the last word of what comes before it.
bool ends_with_descriptor(const Node& node);

// The text from the start of one node to the end of a later one.
std::string_view text_between(const Node& first, const Node& last);

}  // namespace mcpgate::policy::shell
