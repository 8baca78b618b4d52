#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "policy/auto/settings.hpp"

// A run of project code goes by a short name, such as "npm run setup" or "setup.sh", in commands and in text alike.
namespace mcpgate::policy {

// `words` are the program and its arguments.
std::string name_of_run(std::span<const std::string_view> words);

// Each name of a run that the text could be calling for.
void for_each_named_command(std::string_view text, const Packs* packs,
                            const std::function<void(std::string_view)>& visit);

}  // namespace mcpgate::policy
