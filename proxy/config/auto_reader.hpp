#pragma once

#include "mcp/json/reader.hpp"
#include "proxy/config/config.hpp"
#include "proxy/config/expander.hpp"

namespace mcpgate::config {

// `gateway.auto`, with the packs that it names.
policy::AutoSettings read_auto(json::Reader& reader, Expander& expander, json::Value object, const Config& config);

}  // namespace mcpgate::config
