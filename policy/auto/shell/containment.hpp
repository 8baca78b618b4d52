#pragma once

#include <span>
#include <string>
#include <string_view>

#include "policy/auto/shell/context.hpp"
#include "policy/auto/shell/invocation.hpp"

// Whether a command that can be contained is: by where it runs, what it is given and what it is called.
namespace mcpgate::policy::shell {

struct ProjectRun {
  const Hazard* hazard = nullptr;  // a contained one, or `other_code`
  std::string name;
  std::string invoked;
  std::string_view act;
  std::vector<std::string> subjects;
  std::vector<std::string_view> tasks;  // the words that name what is run
  Words arguments;
  const Word* script = nullptr;
  const Data* input = nullptr;
  Traits traits;
  std::string_view runner;  // of the script
};

// Reports it as contained, or else as what it then is.
void report_run(Context& context, ProjectRun run);

// A script of the project's, or a module of Python's. `arguments` follow its name.
void report_script(Context& context, std::string_view runner, const Word& script, Words arguments, const Data& input);
void report_module(Context& context, std::string_view runner, Words words, const Data& input);

}  // namespace mcpgate::policy::shell
