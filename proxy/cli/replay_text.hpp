#pragma once

#include <string>

#include "proxy/history/replay_report.hpp"

namespace mcpgate::cli {

std::string replay_text(const history::ReplayReport& report);

}  // namespace mcpgate::cli
