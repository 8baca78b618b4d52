#include "proxy/config/version.hpp"

namespace mcpgate::config {

std::string_view version() { return MCPGATE_VERSION; }

}  // namespace mcpgate::config
