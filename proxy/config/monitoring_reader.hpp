#pragma once

#include "proxy/config/expander.hpp"
#include "proxy/config/monitoring.hpp"

namespace mcpgate::config {

void read_sinks(Reader& reader, Expander& expander, json::Value list, std::vector<Sink>& sinks);
// The members `sinks`, `notify` and `metrics` of `gateway`.
Monitoring read_monitoring(Reader& reader, Expander& expander, Fields& gateway);

}  // namespace mcpgate::config
