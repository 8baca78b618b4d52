#pragma once

#include <expected>
#include <string>
#include <string_view>

// Globs, as rules write them and as shells do. In both `*` is any run of characters, `?` is one, and `[a-z]` is one of
// a class.
namespace mcpgate::policy {

// A rule's glob as an RE2 expression for the whole text. Here `**/` is any number of folders, `{a,b}` is either, and a
// backslash escapes.
std::expected<std::string, std::string> glob_expression(std::string_view glob);

namespace text {

bool has_glob(std::string_view text);
// For a shell's word or a table's entry, which is not worth compiling. What a class holds depends on the shell's
// locale, so it matches any one character, which errs toward a match.
bool glob_matches(std::string_view pattern, std::string_view text);
// `list` holds globs between spaces.
bool any_glob_matches(std::string_view list, std::string_view text);

}  // namespace text
}  // namespace mcpgate::policy
