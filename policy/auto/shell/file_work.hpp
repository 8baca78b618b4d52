#pragma once

#include "policy/auto/shell/context.hpp"
#include "policy/auto/shell/invocation.hpp"

// Commands that restore, patch, move or fetch files. `taint` is that of all that the command has read.
namespace mcpgate::policy::shell {

// Restoring a file loses its uncommitted text, unless the session's own edit could have lost as much.
bool loses_users_work(Context& context, const Use& use);

// A patch may write any file, so it is contained only if its text is, or if it is the project's own.
bool apply_contained_patch(Context& context, const Data& input, Taint taint);

void note_moved(Context& context, const Word& source, const Word& target);

// Notes the code that the command brings from elsewhere, if it does.
void note_fetched_code(Context& context, const Invocation& call, Taint taint);

}  // namespace mcpgate::policy::shell
