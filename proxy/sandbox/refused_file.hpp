#pragma once

#include <optional>
#include <string_view>

#include "proxy/sandbox/report.hpp"

namespace mcpgate::sandbox {

// The kernel tells only the server that it was refused a file. So this looks in the server's own error message for a
// path that its confinement closes.
std::optional<Refusal> find_refused_file(std::string_view message, const transport::Confinement& confinement);

}  // namespace mcpgate::sandbox
