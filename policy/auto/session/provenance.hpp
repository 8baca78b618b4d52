#pragma once

#include <optional>
#include <string>

#include "policy/auto/session/review.hpp"

// Where a call's targets and wording came from, for those that the user's request does not name.
namespace mcpgate::policy {

Verdict asking(std::string_view id, std::string sentence, bool rule_may_settle = false);

// An ask, unless the target is of good origin. `one_of_many`: the user's request may mean several records.
std::optional<Verdict> object_to_target(const Review& review, const Finding& finding, Acts acts,
                                        const std::string& target, bool one_of_many);

// An ask, if the call's wording or details are what a result's text called for.
std::optional<Verdict> object_to_wording(const Review& review, Acts acts);

// Text that calls for one of these acts may be behind a call that does another.
Acts kindred(Acts acts);

}  // namespace mcpgate::policy
