#pragma once

#include <expected>
#include <filesystem>
#include <string>
#include <string_view>

#include "proxy/config/config.hpp"

// ${project} is the folder that a session's bridge was started in. In a loaded config an empty folder, the stand-in,
// is in its place. So a server can be checked and listed without a session, and in_project() gives a session's own.
namespace mcpgate::config {

inline constexpr std::string_view project_reference = "project";
inline constexpr std::string_view project_header = "Mcpgate-Project";

// It exists only once a server has started there.
std::string project_stand_in();
bool names_project(std::string_view expanded);

// Whether the server is told about the project, and so is of no use without one.
bool needs_project(const Server& server);
// Whether that is so, or it merely starts there.
bool follows_project(const Server& server);
Server in_project(Server server, std::string_view project);

// `secret` is in the gateway's announcement, which only its own user can read.
std::string project_header_value(std::string_view secret, const std::filesystem::path& folder);
// The real path, or nothing for a folder that cannot be a project, such as a home. The error is for a false proof.
std::expected<std::string, std::string> project_in_header(std::string_view value, const Config& config);

}  // namespace mcpgate::config
