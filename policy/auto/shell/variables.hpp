#pragma once

#include <string_view>

#include "policy/auto/shell/context.hpp"

namespace mcpgate::policy::shell {

// How many leading characters of `text` can belong to a variable's name.
std::size_t name_length(std::string_view text);
bool is_name(std::string_view text);

// The value of `$name`, or of `${body}`.
Data variable_value(Context& context, std::string_view name);
Data parameter_value(Context& context, std::string_view body);

// Assigns, and judges what the variable controls. `exported`: programs will see it.
void set_variable(Context& context, std::string_view name, Data value, bool exported);
void set_arguments(Context& context, Words arguments);
void forget_arguments(Context& context);

// Bash evaluates a variable's text as an expression, and a subscript in that can run commands.
void check_arithmetic(Context& context, const Word& expression);

}  // namespace mcpgate::policy::shell
