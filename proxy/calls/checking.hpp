#pragma once

#include "proxy/calls/path.hpp"

// The steps of a call whose decision has a referral to checkers.
namespace mcpgate::calls {

// Makes the decision final. A call that a person has approved needs no model.
transport::Task<> check_call(const Path& path, const Call& call, policy::Decision& decision, bool approved);

// Withholds or replaces the reply, and sets `call.target.result_checks`.
transport::Task<> check_result(const Path& path, Call& call, const policy::Decision& decision, const events::Use& use,
                               Ran& ran);

}  // namespace mcpgate::calls
