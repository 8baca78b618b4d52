#pragma once

#include <expected>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mcp/json/document.hpp"
#include "policy/auto/settings.hpp"

namespace mcpgate::policy {

struct PackFault {
  std::size_t file = 0;  // which of the packs
  std::string message;
};

// Checks each pack against the schema, joins them to the built-in ones, and tries their examples.
std::expected<std::shared_ptr<const Packs>, std::vector<PackFault>> load_packs(std::span<const json::Value> files);

}  // namespace mcpgate::policy
