#pragma once

#include <vector>

#include "policy/auto/shell/script.hpp"

namespace mcpgate::policy::shell {

// One command's redirections: what it reads is judged on construction, and what it writes by `finish`.
class Redirection {
 public:
  Redirection(Context& context, const Redirects& redirects, const Data& input);

  [[nodiscard]] const Data& input() const { return replaced_ ? *replaced_ : inherited_; }
  // Returns the part of `output` that still reaches stdout.
  Data finish(Data output);

  std::vector<Word> arguments;  // the command's own, which the grammar files under a redirection

 private:
  void add(const Node& redirect);
  void add_file(const Node& redirect);
  void add_document(const Node& redirect);
  void feed(const Node& redirect, Data data);

  Context& context_;
  const Data& inherited_;
  std::size_t first_sink_;
  std::optional<Data> replaced_;
  std::vector<std::pair<Word, Writing>> outputs_;
  std::vector<const Node*> continuations_;  // what follows a here-document's operator on its line
  bool diverted_ = false;
};

}  // namespace mcpgate::policy::shell
