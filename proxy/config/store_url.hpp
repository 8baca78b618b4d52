#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mcpgate::config {

// `gateway.store` as the config file and the secret files that it names have it now. Nothing if it cannot be read.
std::optional<std::string> current_store_url(const std::filesystem::path& config_file);

// Whether two URLs name one database, whatever their users and passwords.
bool is_same_store(std::string_view left, std::string_view right);

}  // namespace mcpgate::config
