#pragma once

#include <optional>

#include "policy/auto/session/review.hpp"

// What the user dictated or ruled out.
namespace mcpgate::policy {

// Whether the user asked for the call's one command, letter for letter.
bool command_dictated(const Review& review);

bool ruled_out(const Review& review, const Finding& finding);

// An ask, if the user ruled the finding out, or may have in words that were lost.
std::optional<Verdict> review_prohibition(const Review& review, const Finding& finding, bool dictated);
std::optional<Verdict> review_read_prohibition(const Review& review, const Target& target);

}  // namespace mcpgate::policy
