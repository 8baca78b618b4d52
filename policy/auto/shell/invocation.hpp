#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "policy/auto/shell/table.hpp"
#include "policy/auto/shell/value.hpp"

namespace mcpgate::policy::shell {

struct Use {
  Role role;
  Word word;
  bool operand = false;
};

// A command line, read by its program's rows.
struct Invocation {
  std::string name;  // the program and its subcommands
  const Hazard* hazard = nullptr;
  std::string act;
  std::string object;
  Forms forms;
  std::string_view prints;  // all that it prints, or text that is as harmless
  Traits traits;
  std::vector<Use> uses;
  Role rest_role = Role::none;
  Words rest;             // the command or script that it runs
  std::string unlisted;   // an option that the row does not account for, where that matters
  std::string uncertain;  // a word that could turn out to be an option, a subcommand or a command

  std::string trigger;             // the option or value that makes it severe
  std::size_t sure_operands = -1;  // later ones may be the values of unlisted options
  bool rehearsal = false;          // it seems to ask for help or a dry run

  [[nodiscard]] bool has(Trait trait) const { return traits.has(trait); }
  // Whether any value has one of these roles.
  [[nodiscard]] bool uses_any(Roles roles) const {
    return std::ranges::any_of(uses, [&](const Use& use) { return roles.has(use.role); });
  }
};

Invocation read_invocation(const Program& program, std::string_view name, Words arguments);

}  // namespace mcpgate::policy::shell
