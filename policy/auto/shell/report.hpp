#pragma once

#include "policy/auto/shell/context.hpp"
#include "policy/auto/shell/invocation.hpp"

namespace mcpgate::policy::shell {

// Adds the finding for what the program itself does, with its act, forms, subjects and destinations. `arguments` are
// all of its own, and `sends` says that its last path is on another machine.
void report_invocation(Context& context, Invocation& call, Words arguments, const Data& input, bool sends);

}  // namespace mcpgate::policy::shell
