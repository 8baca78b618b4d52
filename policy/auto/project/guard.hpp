#pragma once

#include <optional>

#include "policy/auto/session/review.hpp"

namespace mcpgate::policy {

// An ask, if the finding runs the project's code and that is not contained now.
std::optional<Verdict> review_project_code(const Review& review, const Finding& finding, bool dictated);

}  // namespace mcpgate::policy
