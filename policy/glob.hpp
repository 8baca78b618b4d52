#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

#include "mcp/work_budget.hpp"

// Globs, as rules write them and as calls do. In both `*` is any run of characters, `?` is one, `[a-z]` is one of a
// class, `{a,b}` is either, and `**/` is any number of folders. In a rule `*` takes slashes too, and a backslash
// escapes.
namespace mcpgate::policy {

// A rule's glob as an RE2 expression for the whole text.
std::expected<std::string, std::string> glob_expression(std::string_view glob);
// The rule's glob that matches only this text.
std::string escape_glob(std::string_view text);

// Whether a call's wildcards take the dot that starts a name, which a shell's do not.
enum class Dots : std::uint8_t { skipped, taken };

// Whether some path could match both a rule's glob and a call's, in any case. It errs toward yes.
bool globs_overlap(std::string_view of_rule, std::string_view of_call, Dots dots, mcp::WorkBudget& budget);

namespace text {

bool has_glob(std::string_view text);
// For a shell's word or a table's entry, which is not worth compiling and has no braces. What a class holds depends on
// the shell's locale, so it matches any one character, which errs toward a match.
bool glob_matches(std::string_view pattern, std::string_view text);
// `list` holds globs between spaces.
bool any_glob_matches(std::string_view list, std::string_view text);

}  // namespace text
}  // namespace mcpgate::policy
