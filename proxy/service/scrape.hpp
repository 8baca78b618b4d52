#pragma once

#include <string>

#include "proxy/config/config.hpp"
#include "transport/task.hpp"

namespace mcpgate::service {

struct Runtime;

inline constexpr std::string_view metrics_content_type = "text/plain; version=0.0.4; charset=utf-8";

// Whether /metrics can be read without a key: unless the config says, only where nothing suggests that others
// reach the gateway.
bool metrics_open_to_all(const config::Config& config);

transport::Task<std::string> scrape(Runtime& runtime);

}  // namespace mcpgate::service
