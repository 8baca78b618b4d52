#pragma once

#include <string_view>

#include "policy/auto/shell/context.hpp"
#include "policy/auto/shell/invocation.hpp"

// Each function imagines running something with `input` on its stdin, and returns what is known of its output.
namespace mcpgate::policy::shell {

// `words` start with the program, and are not empty.
Data run_program(Context& context, Words words, const Data& input);

// The programs whose arguments no row can describe.
Data run_builtin(Context& context, std::string_view name, Words arguments, const Data& input);
Data run_shell(Context& context, std::string_view name, Words arguments, const Data& input);
Data run_find(Context& context, Words arguments);

// The command or script at the end of a wrapper's arguments.
Data run_wrapped(Context& context, const Invocation& call, const Data& input);
// `command`, with `item` in place of each `placeholder`.
Data run_with_item(Context& context, Words command, std::string_view placeholder, const Word& item);
// The text of `code` if that is certain. Reports where it came from otherwise.
std::optional<std::string> admit_code(Context& context, std::string_view runner, const Data& code);
Data run_shell_code(Context& context, std::string_view runner, const Word& code, Words arguments, const Data& input);
// A file of code. Returns the code if the file is really stdin or `<(...)`, for the caller to judge.
std::optional<Data> run_file(Context& context, std::string_view runner, const Word& path, const Data& input,
                             Words arguments = {});

// What the verb of a `tool noun verb` command line does.
const Hazard& hazard_of_verb(const Lists& lists, Invocation& call);

}  // namespace mcpgate::policy::shell
