#pragma once

#include <string>
#include <string_view>
#include <vector>

// What the source text of most languages has in common.
namespace mcpgate::policy::code_text {

// Without `blanks` at the start, and without spaces at the end.
std::string_view trimmed(std::string_view text, std::string_view blanks = " \t\r");
// Only a line that cannot end a string or a block comment, or go on an expression.
bool is_comment(std::string_view line);
// The inside of each pair of quotes on the line.
std::vector<std::string_view> literals_of(std::string_view line);
// Of a call's arguments. Empty if they do not start with one.
std::string_view first_literal(std::string_view arguments);
// Without backslashes. An escaped line break or tab becomes a line break.
std::string unescaped(std::string_view literal);
// The literals that a call's arguments start with, as a command line. "$ARG" stands for what is not a literal.
std::string command_of_call(std::string_view arguments);
// A recipe's variables are the project's own, so each stands for a plain word. `$(shell ...)` is a command.
std::string without_variables(std::string_view recipe);

}  // namespace mcpgate::policy::code_text
