#pragma once

#include "policy/auto/judge.hpp"

namespace mcpgate::policy {

// Ends the sentence of an ask with why it needs a person, and how to stop being asked. `user_heard`: the session has
// had a message of the user's.
void add_remedy(Verdict& verdict, const AutoSettings& settings, bool user_heard);

}  // namespace mcpgate::policy
