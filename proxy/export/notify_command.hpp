#pragma once

#include <optional>

#include "proxy/config/config.hpp"
#include "proxy/config/monitoring.hpp"
#include "proxy/export/notice.hpp"
#include "transport/wakeup.hpp"

namespace mcpgate::exports {

// Runs the command to its end, with the notice in its environment. Gives what went wrong, or an empty text.
transport::Task<std::string> run_notify_command(const config::Notifier& settings, const Notice& notice,
                                                transport::Cancellation& cancellation);

// For a gateway on its user's desktop whose config says nothing about notices.
std::optional<config::Notifier> desktop_notifier(const config::Config& config);

}  // namespace mcpgate::exports
