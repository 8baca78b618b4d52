#pragma once

#include <string_view>

namespace mcpgate::config {

std::string_view version();

}  // namespace mcpgate::config
