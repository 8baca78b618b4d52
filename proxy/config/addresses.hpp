#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proxy/config/config.hpp"

namespace mcpgate::config {

// "HOST:PORT" or "[IPV6]:PORT". The host is kept without brackets.
std::optional<Address> parse_address(std::string_view text);
bool is_loopback(const std::string& host);

// One spelling for http and https URLs that name the same endpoint; nothing for any other text.
std::optional<std::string> comparable_url(std::string_view text);

// Splits a URL before the path. The second part has no query and no final slash.
std::pair<std::string, std::string> origin_and_path(std::string_view url);
// Where an http URL on loopback, with a port, listens; nothing for any other URL.
std::optional<Address> loopback_address(std::string_view redirect_uri);

}  // namespace mcpgate::config
